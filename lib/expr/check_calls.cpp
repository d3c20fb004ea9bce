#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/text.hpp"
#include "expr/checker.hpp"
#include "expr/formula.hpp"
#include "expr/library_functions.hpp"
#include "expr/messages.hpp"

namespace clpipe::core {
namespace {

struct Function {
  /// What it does with its arguments.
  enum class Sort : uint8_t {
    reals,
    test,
    integers,
    abs,
    extreme,
    random,
    reduction,
    memory,
    measure,
    type,
    text,
    lane
  };

  std::string_view name;
  Sort sort;
  /// As a message shows them; their number is what the function takes.
  std::string_view parameters;
  Op op = Op::constant;
  Reducer reducer = Reducer::sum;
  const LibraryFunction* library = nullptr;
};

constexpr auto own_functions = [] {
  using enum Function::Sort;
  return std::to_array<Function>({
      {"min", extreme, "a, b", Op::minimum, Reducer::min},
      {"max", extreme, "a, b", Op::maximum, Reducer::max},
      {"clamp", extreme, "x, low, high"},
      {"abs", abs, "x", Op::abs},
      {"floor", reals, "x", Op::floor},
      {"ceil", reals, "x", Op::ceil},
      {"round", reals, "x", Op::round},
      {"sqrt", reals, "x", Op::sqrt},
      {"pow", reals, "x, y", Op::power},
      {"fmod", reals, "x, y", Op::fmod},
      {"fma", reals, "a, b, c", Op::fma},
      {"popcount", integers, "n", Op::popcount},
      {"isnan", test, "x", Op::isnan},
      {"isinf", test, "x", Op::isinf},
      {"unwritten", test, "x", Op::is_poison},
      {"ceil_div", integers, "a, b", Op::ceil_div},
      {"round_up", integers, "a, b", Op::round_up},
      {"uniform", random, "low, high", Op::uniform},
      {"normal", random, "mean, sd", Op::normal},
      {"randint", random, "low, high", Op::randint},
      {"sum", reduction, "values", Op::reduce, Reducer::sum},
      {"mean", reduction, "values", Op::reduce, Reducer::mean},
      {"all", reduction, "conditions", Op::reduce, Reducer::all},
      {"any", reduction, "conditions", Op::reduce, Reducer::any},
      {"count", reduction, "conditions", Op::reduce, Reducer::count},
      {"initial", memory, "buffer"},
      {"sorted", memory, "buffer"},
      {"argsort", memory, "buffer"},
      {"cumsum", memory, "buffer"},
      {"bincount", memory, "buffer, bins"},
      {"argmin", reduction, "values", Op::reduce, Reducer::argmin},
      {"argmax", reduction, "values", Op::reduce, Reducer::argmax},
      {"component", lane, "vector, lane"},
      {"contains", text, "text, part"},
      {"len", measure, "buffer"},
      {"shape", measure, "buffer, axis"},
      {"sizeof", type, "type"},
      {"epsilon", type, "type"},
  });
}();

constexpr std::string_view bits_prefix = "as_";

const std::vector<Function>& built_in_functions() {
  static const std::vector<Function> all = [] {
    std::vector<Function> list(own_functions.begin(), own_functions.end());
    for (const LibraryFunction& each : library_functions())
      list.push_back({each.name, Function::Sort::reals, each.parameters, each.op, Reducer::sum, &each});
    return list;
  }();
  return all;
}

const Function* find_function(std::string_view name) {
  const auto found = std::ranges::find(built_in_functions(), name, &Function::name);
  return found == built_in_functions().end() ? nullptr : &*found;
}

/// The function that a call means. A declared type hides one, so that a new function breaks no file.
const Function* called_function(const Expression& call, Scope& scope) {
  const Function* found = find_function(call.text);
  return found != nullptr && !scope.find_type(call.text, call.where) ? found : nullptr;
}

Location name_of_call(const Expression& call) {
  Location where = call.where;
  if (!call.parenthesised) where.length = std::min(where.length, static_cast<uint32_t>(call.text.size()));
  return where;
}

[[noreturn]] void fail_unknown_function(const Expression& call, Scope& scope) {
  const std::string& name = call.text;
  const Location where = name_of_call(call);
  if (name == "range") {
    fail_input(where, "range(...) is not a number; it stands after 'loop', in a sweep, or after 'for k in'");
  }
  if (const auto symbol = scope.find(name, where)) {
    const bool is_buffer = std::holds_alternative<BufferSymbol>(*symbol);
    fail_input(where, fmt::format("'{}' is not a function; {}", name,
                                  is_buffer ? fmt::format("its elements are written {}[...]", name)
                                            : "a product needs '*'"));
  }
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 10> other_names = {{
      {"ln", "log"},
      {"rand", "uniform"},
      {"random", "uniform"},
      {"randn", "normal"},
      {"length", "len"},
      {"size", "len"},
      {"clip", "clamp"},
      {"avg", "mean"},
      {"sort", "sorted"},
      {"histogram", "bincount"},
  }};
  std::vector<std::string> candidates;
  for (const Function& function : built_in_functions()) candidates.emplace_back(function.name);
  for (const std::string& declared : scope.names()) candidates.push_back(declared);
  for (const std::string& type : Type::builtin_names()) {
    candidates.push_back(name.starts_with(bits_prefix) ? std::string(bits_prefix) + type : type);
  }
  std::string hint = suggestion(name, candidates);
  for (const auto& [elsewhere, here] : other_names) {
    if (name == elsewhere) hint = fmt::format("; did you mean '{}'?", here);
  }
  fail_input(where, fmt::format("unknown function '{}'{}", name, hint));
}

/// The type that a call casts to, or gives the bits of.
std::pair<Op, Type> conversion_named(const Expression& call, Scope& scope) {
  if (auto type = scope.find_type(call.text, call.where)) return {Op::cast, std::move(*type)};
  if (call.text.starts_with(bits_prefix)) {
    auto type = scope.find_type(std::string_view(call.text).substr(bits_prefix.size()), call.where);
    if (type) return {Op::as_bits, std::move(*type)};
  }
  fail_unknown_function(call, scope);
}

}  // namespace
bool reduces_to_number(const Expression& expression) {
  using enum Function::Sort;
  if (expression.form != Expression::Form::call || expression.operands.size() != 1) return false;
  const Function* found = find_function(expression.text);
  return found != nullptr && (found->sort == reduction || found->sort == extreme || found->sort == measure);
}

NodeId Checker::call(const Expression& expression) {
  using Sort = Function::Sort;
  check_call(expression);
  const Function* found = called_function(expression, scope_);
  if (found == nullptr) return conversion(expression, value(expression.operands[0]));
  if (found->sort == Sort::memory) return read(expression);
  if (found->sort == Sort::lane) return read(expression.operands[0], &expression.operands[1]);
  if (found->sort == Sort::text) return contains(expression);
  if (found->op == Op::is_poison) return unwritten(expression);
  if (found->sort == Sort::measure) return measure(expression);
  if (found->sort == Sort::type) return type_property(expression);
  if (found->sort == Sort::reduction || (found->sort == Sort::extreme && expression.operands.size() == 1)) {
    return reduction(expression, found->reducer);
  }
  size_t position = 0;
  if (found->sort == Sort::random)
    position =
        random_calls_.try_emplace({expression.where.offset, expression.expansion}, random_calls_.size())
            .first->second;
  std::vector<NodeId> arguments;
  for (const Expression& operand : expression.operands) arguments.push_back(value(operand));
  return function(expression, arguments, position);
}

void Checker::check_call(const Expression& call) {
  const Function* found = called_function(call, scope_);
  if (found == nullptr && conversion_named(call, scope_).second.is_struct()) {
    fail_input(name_of_call(call),
               fmt::format("'{}' is a struct, and a number cannot be cast to one", call.text));
  }
  const std::string_view parameters = found != nullptr ? found->parameters : "x";
  const size_t wanted = 1 + std::ranges::count(parameters, ',');
  const size_t given = call.operands.size();
  const bool takes_any_number = found != nullptr && (found->op == Op::minimum || found->op == Op::maximum);
  if (takes_any_number ? given == 0 : given != wanted) {
    std::vector<std::string> notes;
    if (found == nullptr && given > 1)
      notes.emplace_back("the lanes of a vector are given as a list, [x, y]");
    fail_input(
        call.where,
        fmt::format("{}({}) takes {}, but got {}", call.text, parameters, counted(wanted, "argument"), given),
        std::move(notes));
  }
  const bool reduces = takes_any_number || (found != nullptr && found->op == Op::reduce);
  if (!reduces && call.operands[0].form == Expression::Form::generator) {
    fail_input(call.where,
               fmt::format("'{}' takes no 'for'; sum, min, max, mean, all, any and count do", call.text));
  }
}

NodeId Checker::function(const Expression& call, std::span<const NodeId> arguments, size_t position) {
  using Sort = Function::Sort;
  const Function& found = *find_function(call.text);
  const NodeId a = arguments[0];
  const NodeId b = arguments.size() > 1 ? arguments[1] : no_node;
  const auto integer = [&](NodeId id) { return tree_[id].kind == Kind::real ? build_.whole(id) : id; };
  switch (found.sort) {
    case Sort::extreme: return extreme(call, arguments);
    case Sort::random:
      if (found.op != Op::randint) return random(call, found.op, arguments, position);
      return random(call, found.op, std::array{integer(a), integer(b)}, position);
    case Sort::abs:
      return build_.apply(Op::abs, std::max(tree_[a].kind, Kind::integer), a, no_node, call.where);
    case Sort::integers: {
      if (found.op == Op::popcount) return count_bits(call, integer(a));
      const NodeId dividend = integer(a);
      return build_.arithmetic(found.op, dividend, integer(b), call.where);
    }
    default: break;
  }
  const NodeId x = build_.convert(a, Kind::real);
  const NodeId y = b == no_node ? b : build_.convert(b, Kind::real);
  if (found.op == Op::fma) {
    return build_.add({.op = Op::fma,
                       .kind = Kind::real,
                       .operands = {x, y, build_.convert(arguments[2], Kind::real)},
                       .where = call.where});
  }
  if (const LibraryFunction* library = found.library) {
    return build_.add({.op = found.op,
                       .kind = library->result,
                       .operands = {x, y, no_node},
                       .operation = &library->operation,
                       .where = call.where});
  }
  return build_.apply(found.op, found.sort == Sort::test ? Kind::boolean : Kind::real, x, y, call.where);
}

/// A negative element of memory, or a cast, has only the bits of its own type.
NodeId Checker::count_bits(const Expression& call, NodeId argument) {
  const Op op = tree_[argument].op;
  const size_t bits =
      op == Op::load || op == Op::cast || op == Op::as_bits ? 8 * size_of(tree_[argument].scalar) : 64;
  const NodeId mask = build_.literal(Number::of_ulong(~uint64_t{0} >> (64 - bits)), call.where);
  const NodeId own = build_.arithmetic(Op::bit_and, argument, mask, call.where);
  return build_.apply(Op::popcount, Kind::integer, own, no_node, call.where);
}

NodeId Checker::contains(const Expression& call) {
  std::vector<std::string> texts;
  for (const Expression& operand : call.operands) {
    std::optional<std::string> text = text_of(operand, scope_);
    if (!text) {
      fail_input(operand.where,
                 fmt::format("contains takes text, and '{}' is none", spelling_at(operand.where)),
                 {"text is written in quotes, as in contains(device.name, \"H100\")"});
    }
    texts.push_back(std::move(*text));
  }
  return build_.constant(Number::of_bool(texts[0].find(texts[1]) != std::string::npos), call.where);
}

NodeId Checker::conversion(const Expression& call, NodeId argument) {
  const auto [op, type] = conversion_named(call, scope_);
  const Scalar scalar = type.scalar();
  if (op == Op::as_bits && size_of(scalar) == 1 && tree_[argument].kind == Kind::real) {
    fail_input(call.where, fmt::format("{} takes an integer, since no real type has 8 bits", call.text));
  }
  if (op == Op::cast && is_real(scalar) && tree_[argument].op == Op::uniform)
    tree_.nodes[argument].scalar = scalar;
  return build_.cast(op, scalar, argument, call.where);
}

NodeId Checker::extreme(const Expression& call, std::span<const NodeId> arguments) {
  const Op op = find_function(call.text)->op;
  if (op == Op::constant) {
    const NodeId raised = build_.arithmetic(Op::maximum, arguments[0], arguments[1], call.where);
    return build_.arithmetic(Op::minimum, raised, arguments[2], call.where);
  }
  Builder::Chain chain(build_);
  NodeId result = arguments[0];
  for (size_t k = 1; k < arguments.size(); ++k) {
    result = build_.arithmetic(op, k > 1 ? chain.carry(result) : result, arguments[k], call.where);
  }
  return chain.finish(result);
}

NodeId Checker::random(const Expression& call, Op op, std::span<const NodeId> arguments, size_t position) {
  if (!tree_.space) {
    fail_input(
        call.where,
        fmt::format("{} draws a value for each element, so it stands only in 'init', 'with' and 'equals'",
                    call.text));
  }
  if (!open_.empty()) {
    fail_input(
        call.where,
        fmt::format("{} cannot stand in a reduction, where every term would get the same draw", call.text),
        {"draw the values into a buffer, and reduce that"});
  }
  const Kind kind =
      op == Op::randint ? common_kind(tree_[arguments[0]].kind, tree_[arguments[1]].kind) : Kind::real;
  tree_.varies = tree_.draws = true;
  return build_.add(
      {.op = op,
       .kind = kind,
       .level = 0,
       .operands = {build_.convert(arguments[0], kind), build_.convert(arguments[1], kind), no_node},
       .index = position,
       .where = call.where});
}

NodeId Checker::unwritten(const Expression& call) {
  const size_t first_load = tree_.loads.size();
  const NodeId tested = value(call.operands[0]);
  for (size_t k = first_load; k < tree_.loads.size(); ++k) tree_.loads[k].expects_poison = true;
  const Node node = tree_[tested];
  if (node.kind == Kind::real) return build_.apply(Op::is_poison, Kind::boolean, tested, no_node, call.where);
  if (node.op != Op::load) {
    fail_input(node.where, "'unwritten' takes a real or an element of memory",
               {"an integer that was computed, or kept in a variable, shows no trace of where it came from"});
  }
  const NodeId poison = build_.add({.op = Op::poison,
                                    .kind = node.kind,
                                    .scalar = node.scalar,
                                    .implicit = true,
                                    .index = tree_.loads[node.index].source,
                                    .where = call.where});
  return build_.arithmetic(Op::equal, tested, poison, call.where);
}

NodeId Checker::measure(const Expression& call) {
  const Expression& buffer = call.operands[0];
  if (const std::optional<FamilySymbol> family = call.text == "len" ? family_named(buffer) : std::nullopt)
    return build_.constant(Number::of_long(static_cast<int64_t>(family->count)), call.where);
  const Place found = place(buffer);
  if (!found.path.empty())
    fail_input(buffer.where, fmt::format("{} takes a buffer, not a field of one", call.text));
  const Shape shape = constant_region(found, buffer.where, call.text).shape;
  if (call.text == "len")
    return build_.constant(Number::of_long(static_cast<int64_t>(shape.count())), call.where);

  const Node& axis = tree_[build_.whole(value(call.operands[1]))];
  if (!axis.known)
    fail_input(axis.where, "the axis must be a whole number that does not change as the steps run");
  if (axis.bits >= shape.rank) {
    fail_input(axis.where,
               fmt::format("'{}' has no axis {}; its shape is {}, and axes count from 0",
                           spelling_at(buffer.where), static_cast<int64_t>(axis.bits), shape.to_string()));
  }
  return build_.constant(Number::of_long(static_cast<int64_t>(shape[axis.bits])), call.where);
}

NodeId Checker::type_property(const Expression& call) {
  const Expression& operand = call.operands[0];
  const bool is_name = operand.form == Expression::Form::name;
  const std::optional<Type> type = is_name ? scope_.find_type(operand.text, operand.where) : std::nullopt;
  if (!type && (!is_name || scope_.find(operand.text, operand.where))) {
    fail_input(operand.where,
               fmt::format("{} takes the name of a type, as in {}(float)", call.text, call.text));
  }
  if (!type) {
    std::vector<std::string> candidates = scope_.names();
    candidates.insert(candidates.end(), Type::builtin_names().begin(), Type::builtin_names().end());
    fail_input(operand.where,
               fmt::format("unknown type '{}'{}", operand.text, suggestion(operand.text, candidates)));
  }
  if (call.text == "sizeof")
    return build_.constant(Number::of_long(static_cast<int64_t>(type->size())), call.where);
  if (type->is_struct())
    fail_input(operand.where, fmt::format("'{}' is a struct, which has no epsilon", operand.text));
  const Scalar scalar = type->scalar();
  const double epsilon = scalar == Scalar::f16   ? 0x1p-10
                         : scalar == Scalar::f32 ? 0x1p-23
                         : scalar == Scalar::f64 ? 0x1p-52
                                                 : 0;
  return build_.constant(Number::of_real(epsilon), call.where);
}

}  // namespace clpipe::core
