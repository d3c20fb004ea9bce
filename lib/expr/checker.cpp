#include "expr/checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/text.hpp"
#include "expr/messages.hpp"

namespace clpipe::core {
namespace {

Op operator_named(std::string_view sign) {
  static constexpr std::array<std::pair<std::string_view, Op>, 19> operators = {{
      {"+", Op::add},         {"-", Op::subtract}, {"*", Op::multiply},       {"/", Op::divide},
      {"%", Op::remainder},   {"**", Op::power},   {"<<", Op::shift_left},    {">>", Op::shift_right},
      {"&", Op::bit_and},     {"|", Op::bit_or},   {"^", Op::bit_xor},        {"<", Op::less},
      {"<=", Op::less_equal}, {">", Op::greater},  {">=", Op::greater_equal}, {"==", Op::equal},
      {"!=", Op::not_equal},  {"&&", Op::both},    {"and", Op::both},
  }};
  for (const auto& [spelling, op] : operators) {
    if (sign == spelling) return op;
  }
  return Op::either;
}

/// The slot within its frame of `i`, `lane` or a coordinate.
std::optional<size_t> frame_slot_named(std::string_view name) {
  if (name == "i") return index_slot;
  if (name == "lane") return lane_slot;
  const bool is_coordinate = name.size() == 2 && name[0] == 'i' && name[1] >= '0' && name[1] <= '3';
  return is_coordinate ? std::optional(coordinate_slots + static_cast<size_t>(name[1] - '0')) : std::nullopt;
}

void require_integer(const Node& operand, std::string_view sign) {
  if (operand.kind != Kind::real) return;
  const char* advice = sign == "%"   ? "use fmod(a, b) for reals, or long(...) to make an integer"
                       : sign == "^" ? "'^' is exclusive or; a power is written '**'"
                                     : "long(...) makes an integer, and as_uint(...) gives a float's bits";
  fail_input(operand.where, fmt::format("'{}' takes integers, but this is a real", sign), {advice});
}

bool is_bare_comparison(const Expression& expression) {
  return expression.form == Expression::Form::binary && !expression.parenthesised &&
         is_comparison(operator_named(expression.text));
}

[[noreturn]] void fail_text_for_number(const Expression& text) {
  fail_input(text.where, fmt::format("{} is text, and a number is needed here", spelling_at(text.where)),
             {"text can be compared with == and !=, searched with contains(a, b), and inserted with ${...}"});
}

/// Tells an error in a declared function where that was called. Only the outermost calls are worth a note.
void note_call(Error& error, const Expression& call) {
  const Location& where = error.diagnostic().where;
  const bool is_in_call =
      where.file == call.where.file && where.offset - call.where.offset < call.where.length;
  if (call.expansion == 0 && !is_in_call)
    error.add_note(fmt::format("'{}' is called at {}", call.text, call.where.brief()));
}

/// The origin of a name, which counts as a division since it may hold one.
size_t counted_origin(TypedTree& tree, Scope& scope, std::string_view name) {
  const size_t origin = scope.origin_of(name);
  if (origin != Scope::no_origin) ++tree.division_count;
  return origin;
}

/// `left` stands before a `^`. After a shift or a mask, an exclusive or is surely meant.
void warn_of_caret(const Expression& left, Scope& scope) {
  const Expression* base = &left;
  while (base->form == Expression::Form::binary && !base->parenthesised &&
         base->text.find_first_of("<>&") == std::string::npos) {
    base = &base->operands.back();
  }
  if (base->form != Expression::Form::literal || base->parenthesised) return;
  const std::string text = spelling_at(base->where);
  if (text != "2" && text != "10") return;
  scope.warn(base->where, fmt::format("the '^' after this {} is exclusive or, not a power", text),
             {fmt::format("a power is written '**', as in {0} ** 8 or {0}.0 ** -8; if exclusive or is meant, "
                          "write {1}",
                          text, text == "2" ? "0x2" : "0xa")});
}

}  // namespace

std::optional<std::string> text_of(const Expression& expression, Scope& scope) {
  if (expression.form == Expression::Form::quoted) return expression.text;
  const bool is_of_device =
      expression.form == Expression::Form::member && expression.operands[0].is_name("device");
  if (!is_of_device && (expression.form != Expression::Form::name || is_reserved(expression.text)))
    return std::nullopt;
  std::optional<Symbol> found =
      scope.find((is_of_device ? "device." : "") + expression.text, expression.where);
  auto* text = found ? std::get_if<TextSymbol>(&*found) : nullptr;
  return text != nullptr ? std::optional(std::move(text->text)) : std::nullopt;
}

void Checker::compile(const Expression& expression) {
  tree_.where = expression.where;
  tree_.root = value(expression);
  const Node& root = tree_[tree_.root];
  const Expression* spelled = &expression;
  while (spelled->form == Expression::Form::inlined) spelled = spelled->operands.data();
  if (spelled->form == Expression::Form::literal && !spelled->text.empty()) tree_.spelled_type = Scalar::f32;
  if (root.op == Op::cast || root.op == Op::as_bits) tree_.spelled_type = root.scalar;
  if (!tree_.space) return;

  const Scalar target = tree_.space->target;
  if (is_real(target) && root.op == Op::uniform) tree_.nodes[tree_.root].scalar = target;
  if (is_real(target)) watch_divisions(tree_, tree_.root, scope_);
  tree_.root = build_.hoisted(tree_.root);
  tree_.slot_count = std::max(tree_.slot_count, first_free_slot);
}

NodeId Checker::value(const Expression& expression) {
  using enum Expression::Form;
  switch (expression.form) {
    case literal: return build_.literal(expression.value, expression.where);
    case name: return this->name(expression);
    case unary: return this->unary(expression, value(expression.operands[0]));
    case binary: return run_of_operators(expression);
    case conditional: return this->conditional(expression);
    case call: return this->call(expression);
    case inlined: return this->inlined(expression);
    case quoted: fail_text_for_number(expression);
    default: break;
  }
  if (expression.form == member && expression.operands[0].is_name("device")) {
    if (text_of(expression, scope_)) fail_text_for_number(expression);
    return build_.constant(scope_.device_fact(expression.text, expression.where), expression.where);
  }
  return read(expression);
}

NodeId Checker::inlined(const Expression& call) try {
  const NodeId id = value(call.operands[0]);
  tree_.nodes[id].where = call.where;
  return id;
} catch (Error& error) {
  note_call(error, call);
  throw;
}

/// Gives `no_node` if neither side of the `==` or `!=` is text.
NodeId Checker::compare_texts(const Expression& comparison) {
  std::array<std::optional<std::string>, 2> texts;
  for (size_t k = 0; k < texts.size(); ++k) {
    const Expression& side = comparison.operands[k];
    if (side.form != Expression::Form::name || generator_variable(side) == no_node)
      texts[k] = text_of(side, scope_);
  }
  if (!texts[0] && !texts[1]) return no_node;
  if (texts[0] && texts[1])
    return build_.constant(Number::of_bool((texts[0] == texts[1]) == (comparison.text == "==")),
                           comparison.where);

  const Expression& other = comparison.operands[texts[0] ? 1 : 0];
  const std::vector<std::string> notes = {"text is written in quotes, as in mode == \"fast\""};
  if (other.form == Expression::Form::name && !scope_.find(other.text, other.where) &&
      !is_reserved(other.text))
    fail_input(other.where, fmt::format("unknown name '{}'", other.text), notes);
  fail_input(other.where,
             fmt::format("'{}' is not text, so it cannot be compared with text", spelling_at(other.where)),
             notes);
}

NodeId Checker::name(const Expression& expression) {
  if (const auto slot = frame_slot_named(expression.text)) return position(expression, *slot);
  if (const NodeId variable = generator_variable(expression); variable != no_node) return variable;
  const std::optional<Symbol> found = scope_.find(expression.text, expression.where);
  if (!found) fail_unknown_name(expression);
  return symbol(expression, *found);
}

NodeId Checker::symbol(const Expression& expression, const Symbol& found) {
  if (const auto* number = std::get_if<Number>(&found)) {
    const NodeId id = build_.constant(*number, expression.where);
    tree_.nodes[id].index = counted_origin(tree_, scope_, expression.text);
    return id;
  }
  if (std::holds_alternative<BufferSymbol>(found) || std::holds_alternative<FamilySymbol>(found))
    return read(expression);
  const auto* variable = std::get_if<VariableSymbol>(&found);
  if (variable == nullptr) {
    fail_input(expression.where, fmt::format("'{}' is text, and a number is needed here", expression.text),
               {fmt::format("a text param stands alone in text, as ${{{}}}", expression.text)});
  }
  std::vector<size_t>& used = tree_.uses.variables;
  if (std::ranges::find(used, variable->slot) == used.end()) used.push_back(variable->slot);
  return build_.add({.op = Op::variable,
                     .kind = variable->kind,
                     .bits = counted_origin(tree_, scope_, expression.text),
                     .index = variable->slot,
                     .where = expression.where});
}

void Checker::fail_unknown_name(const Expression& expression) {
  const std::string& text = expression.text;
  if (text == "device")
    fail_input(expression.where, "'device' needs a fact after it, as in device.compute_units");
  if (text == "null")
    fail_input(expression.where, "'null' is not a number; it stands only for a pointer argument");
  if (scope_.find_type(text, expression.where)) {
    fail_input(expression.where, fmt::format("'{}' is a type, and a value is needed here", text),
               {fmt::format("{0}(x) is a cast, and sizeof({0}) is its size", text)});
  }
  if (text == "M_PI" || text == "M_PI_F")
    fail_input(expression.where, fmt::format("unknown name '{}'; did you mean 'pi'?", text));
  if (text == "j" && frame_level() != no_level) {
    fail_input(expression.where, "unknown name 'j'",
               {"i is the flat index; in two dimensions, the row is i0 and the column is i1"});
  }
  std::vector<std::string> candidates = scope_.names();
  for (const Open& open : open_) {
    for (const Reduction::Clause& clause : open.reduction.clauses) candidates.push_back(clause.variable);
  }
  candidates.insert(candidates.end(), {"true", "false", "nan", "inf", "pi", "seed"});
  if (frame_level() != no_level) candidates.insert(candidates.end(), {"i", "lane"});
  fail_input(expression.where, fmt::format("unknown name '{}'{}", text, suggestion(text, candidates)));
}

NodeId Checker::unary(const Expression& expression, NodeId operand) {
  const std::string& sign = expression.text;
  const Kind kind = std::max(tree_[operand].kind, Kind::integer);
  if (sign == "+")
    return build_.arithmetic(Op::multiply, operand, build_.literal(Number::of_long(1), expression.where),
                             expression.where);
  if (sign == "-") return build_.apply(Op::negate, kind, operand, no_node, expression.where);
  if (sign != "~")
    return build_.apply(Op::logical_not, Kind::boolean, build_.truth(operand), no_node, expression.where);
  require_integer(tree_[operand], sign);
  if (tree_[operand].kind == Kind::boolean) {
    scope_.warn(expression.where, "'~' flips every bit, so this is true whatever the condition; write 'not'",
                {});
  }
  return build_.apply(Op::bit_not, kind, operand, no_node, expression.where);
}

NodeId Checker::run_of_operators(const Expression& expression) {
  if (expression.text == "==" || expression.text == "!=") {
    if (const NodeId texts = compare_texts(expression); texts != no_node) return texts;
  }
  Builder::Chain chain(build_);
  std::string_view signs = expression.text;
  const size_t loads_before = tree_.loads.size();
  NodeId left = value(expression.operands[0]);
  const Op first = operator_named(signs.substr(0, signs.find(' ')));
  const bool compares_memory = (is_comparison(first) || first == Op::subtract || first == Op::bit_xor) &&
                               tree_.loads.size() > loads_before;
  // A real that differs from itself is a NaN, so for reals this is a test.
  if (compares_memory && tree_[left].kind != Kind::real && !tree_.self_comparison &&
      is_same_expression(expression.operands[0], expression.operands[1])) {
    tree_.self_comparison = expression.operands[0].where.through(expression.operands[1].where);
  }
  for (size_t k = 1; k < expression.operands.size(); ++k) {
    const std::string_view sign = signs.substr(0, signs.find(' '));
    signs.remove_prefix(std::min(sign.size() + 1, signs.size()));
    // What a constant rules out may name a member that a family lacks.
    const bool is_settled = expression.is_logical_run() && tree_[left].known &&
                            Number{tree_[left].kind, tree_[left].bits}.is_true() == (first == Op::either);
    if (is_settled && names_missing_member(expression.operands[k])) {
      left = build_.truth(left);
      continue;
    }
    if (k > 1) left = chain.carry(left);
    left = binary(expression, k, sign, left, value(expression.operands[k]));
  }
  return chain.finish(left);
}

NodeId Checker::binary(const Expression& run, size_t position, std::string_view sign, NodeId left,
                       NodeId right) {
  const bool is_last = position + 1 == run.operands.size();
  const Location where = is_last ? run.where : run.operands[0].where.through(run.operands[position].where);
  const Op op = operator_named(sign);
  if (op == Op::both || op == Op::either) {
    return build_.add({.op = op,
                       .kind = Kind::boolean,
                       .operands = {build_.truth(left), build_.truth(right), no_node},
                       .where = where});
  }
  if (op == Op::remainder || (op >= Op::shift_left && op <= Op::bit_xor)) {
    require_integer(tree_[left], sign);
    require_integer(tree_[right], sign);
  }
  if (op == Op::shift_left || op == Op::shift_right) {
    return build_.apply(op, std::max(tree_[left].kind, Kind::integer), left, right, where);
  }
  if (op == Op::bit_xor) warn_of_caret(run.operands[position - 1], scope_);
  const bool mixes = (tree_[left].kind == Kind::boolean) != (tree_[right].kind == Kind::boolean);
  if (op >= Op::bit_and && op <= Op::bit_xor && mixes && position == 1) warn_of_precedence(run, sign);
  return build_.arithmetic(op, left, right, where);
}

void Checker::warn_of_precedence(const Expression& run, std::string_view sign) {
  const auto comparison = std::ranges::find_if(run.operands, is_bare_comparison);
  if (comparison == run.operands.end()) return;
  scope_.warn(comparison->where, fmt::format("as in C, this comparison is done before the '{}'", sign),
              {fmt::format("put parentheses around the part that is meant to come first, as in (a {} b) == c",
                           sign)});
}

NodeId Checker::conditional(const Expression& expression) {
  const std::vector<Expression>& parts = expression.operands;
  // The side that a constant rules out may name a member that a family lacks.
  for (const bool holds : {true, false}) {
    const std::optional<Number> condition =
        names_missing_member(parts[holds ? 2 : 1]) ? constant_of(parts[0]) : std::nullopt;
    if (condition && condition->is_true() == holds) return value(parts[holds ? 1 : 2]);
  }
  // In the order of the text, which numbers the random functions and picks a reduction's first operand.
  const bool value_first = expression.value_first;
  const NodeId first = value(parts[value_first ? 1 : 0]);
  const NodeId second = value(parts[value_first ? 0 : 1]);
  const NodeId if_false = value(parts[2]);
  return build_.choose(value_first ? second : first, value_first ? first : second, if_false,
                       expression.where);
}

}  // namespace clpipe::core
