// Memory that is not simply named: the arrays that functions compute, and the members of families.

#include <fmt/core.h>

#include "base/text.hpp"
#include "expr/checker.hpp"
#include "expr/messages.hpp"
#include "expr/slicing.hpp"

#include <algorithm>
#include <utility>
#include <variant>

namespace clpipe::core {
namespace {

Scalar widest_scalar(Kind kind) {
  return kind == Kind::real ? Scalar::f64 : kind == Kind::unsigned_integer ? Scalar::u64 : Scalar::i64;
}

ComputedArray::Function array_function_named(std::string_view name) {
  using enum ComputedArray::Function;
  return name == "sorted" ? sorted : name == "argsort" ? argsort : name == "cumsum" ? cumsum : bincount;
}

bool has_one_index(const Expression& expression) {
  return expression.form == Expression::Form::subscript && expression.operands.size() == 2 &&
         expression.operands[1].form != Expression::Form::slice;
}

bool is_member_of(const FamilySymbol& family, Number index) {
  return index.as_real() >= 0 && index.as_real() < static_cast<double>(family.count);
}

}  // namespace

const Expression* root_buffer(const Expression& expression, Scope& scope) {
  const Expression* root = &expression;
  const Expression* above = root;
  while (root->form == Expression::Form::subscript ||
         (root->is_call("initial") && root->operands.size() == 1))
    above = std::exchange(root, root->operands.data());
  if (root->is_array_call()) return scope.find_type(root->text, root->where) ? nullptr : root;
  if (root->form != Expression::Form::name || is_reserved(root->text)) return nullptr;
  const std::optional<Symbol> symbol = scope.find(root->text, root->where);
  if (symbol && std::holds_alternative<FamilySymbol>(*symbol)) return above;
  return symbol && std::holds_alternative<BufferSymbol>(*symbol) ? root : nullptr;
}

Checker::Place Checker::computed_place(const Expression& call) {
  check_call(call);
  const size_t first_load = tree_.loads.size();
  open_reduction(call, Reducer::terms);
  NodeId term = value(call.operands[0]);
  if (call.text == "bincount") term = build_.whole(term);
  const bool has_own_type = tree_[term].op == Op::load || tree_[term].op == Op::cast;
  const Scalar term_type = has_own_type ? tree_[term].scalar : widest_scalar(tree_[term].kind);
  Source source = computed_source(call, close_reduction(call, term), term_type, first_load);

  // The same call is computed once, however often a formula has it.
  for (const auto& [earlier, index] : computed_) {
    if (is_same_expression(*earlier, call) && tree_.sources[index].initial == source.initial)
      return {.source = index};
  }
  const size_t index = tree_.sources.size();
  if (source.computed->length != no_node) tree_.nodes[source.computed->length].index = index;
  tree_.sources.push_back(std::move(source));
  computed_.emplace_back(&call, index);
  return {.source = index};
}

Source Checker::computed_source(const Expression& call, NodeId terms, Scalar term_type, size_t first_load) {
  const Location& where = call.operands[0].where;
  if (tree_.loads.size() == first_load)
    fail_input(where, fmt::format("'{}' is not memory, and a buffer is needed here", spelling_at(where)));
  if (!tree_[terms].is_closed()) {
    fail_input(where, fmt::format(
                          "{} is computed once, so this cannot depend on the element or on a 'for' around it",
                          call.text));
  }
  const Reduction reduction = tree_.reductions[tree_[terms].index];
  const Slicing* first = reduction.operands.empty() ? nullptr : &reduction.operands[0].selection;
  Source source = tree_.sources[first != nullptr ? first->source : tree_.loads[first_load].source];
  BufferSymbol& array = source.buffer;
  if (reduction.frame.lanes > 1) {
    fail_input(where,
               fmt::format("{} takes scalars, but '{}' holds {}", call.text, array.name, array.type.name()));
  }

  source.computed = ComputedArray{array_function_named(call.text), terms};
  array.name = spelling_at(call.where);
  array.type = call.text == "sorted"   ? term_type
               : call.text == "cumsum" ? widest_scalar(reduction.kind)
                                       : Scalar::i64;
  if (call.text == "bincount") {
    const Node& bins = tree_[build_.whole(value(call.operands[1]))];
    if (!bins.known || bins.bits >> 31 != 0)
      fail_input(bins.where,
                 "the number of bins must be below 2^31, not negative, and must not change as the steps run");
    array.shape = {bins.bits};
  } else if (first == nullptr || has_known_bounds(tree_, *first)) {
    array.shape = first != nullptr ? select_known(tree_, *first).shape : Shape();
    if (array.shape.rank == 0) array.shape = {1};
  } else {
    array.shape = {array.shape.count()};
    source.computed->length = build_.add({.op = Op::length, .implicit = true, .where = call.where});
  }
  return source;
}

std::optional<FamilySymbol> Checker::family_named(const Expression& expression) {
  if (expression.form != Expression::Form::name || generator_variable(expression) != no_node)
    return std::nullopt;
  const std::optional<Symbol> found = scope_.find(expression.text, expression.where);
  const auto* family = found ? std::get_if<FamilySymbol>(&*found) : nullptr;
  return family != nullptr ? std::optional(*family) : std::nullopt;
}

/// `subscript` is what follows the family's name, or null.
Checker::Place Checker::member_place(const Expression& family, const Expression* subscript) {
  const std::string& name = family.text;
  if (subscript == nullptr || !has_one_index(*subscript)) {
    fail_input(subscript != nullptr ? subscript->where : family.where,
               fmt::format("'{0}' is a family; pick one of its members first, as in {0}[0]", name));
  }
  const Location& where = subscript->operands[1].where;
  const Node index = tree_[build_.whole(value(subscript->operands[1]))];
  const FamilySymbol members = *family_named(family);
  const Number number{Kind::integer, index.bits};
  if (index.known && is_member_of(members, number))
    return base_place({.form = Expression::Form::name,
                       .text = fmt::format("{}[{}]", name, index.bits),
                       .where = subscript->where});

  if (scope_.is_unreachable()) throw Unresolved();
  if (index.known) {
    fail_input(where, fmt::format("there is no {}[{}]: the family has {}", name, to_string(number),
                                  counted(members.count, "member")));
  }
  fail_input(
      where,
      fmt::format("a member of '{}' is picked by a whole number that is known before the steps run", name),
      {"it may use params, constants and the variables of 'loop' steps, but no memory, 'set' variable or "
       "'for'"});
}

bool Checker::names_missing_member(const Expression& expression) {
  const std::optional<FamilySymbol> family =
      has_one_index(expression) ? family_named(expression.operands[0]) : std::nullopt;
  if (const auto index = family ? constant_of(expression.operands[1]) : std::nullopt)
    return !is_member_of(*family, *index);
  return std::ranges::any_of(expression.operands,
                             [&](const Expression& part) { return names_missing_member(part); });
}

/// Its value, if it is a constant on its own. It leaves the tree as it is.
std::optional<Number> Checker::constant_of(const Expression& expression) {
  bool uses_generator = false;
  for_each_name(expression,
                [&](const Expression& name) { uses_generator |= generator_variable(name) != no_node; });
  std::optional<Number> constant;
  if (!uses_generator) Diagnostics().attempt([&] { constant = Formula(expression, scope_).constant(); });
  return constant;
}

}  // namespace clpipe::core
