#include "expr/messages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "data/convert.hpp"
#include "data/nan_payloads.hpp"

namespace clpipe::core {
namespace {

std::string overflow_message(Op op, const std::string& a, const std::string& b) {
  const auto infix = [&](std::string_view sign) {
    return fmt::format("{} {} {} overflows a long", a, sign, b);
  };
  switch (op) {
    case Op::add: return infix("+");
    case Op::subtract: return infix("-");
    case Op::multiply: return infix("*");
    case Op::divide: return infix("/");
    case Op::power: return infix("**");
    case Op::shift_left: return infix("<<");
    case Op::negate: return fmt::format("-({}) overflows a long", a);
    case Op::abs: return fmt::format("abs({}) overflows a long", a);
    default:
      return fmt::format("{}({}, {}) overflows a long", op == Op::ceil_div ? "ceil_div" : "round_up", a, b);
  }
}

/// The message for a conversion or a random function, or nothing.
std::string argument_message(const Node& node, Number a, Number b) {
  const std::string first = to_string(a);
  const std::string second = to_string(b);
  switch (node.op) {
    case Op::cast: return misfit_message(a, node.scalar);
    case Op::as_bits:
      return fmt::format("{} does not fit the {} bits of {}", first, 8 * size_of(node.scalar),
                         name_of(node.scalar));
    case Op::whole: return fmt::format("this must be a whole number that fits a long, but is {}", first);
    case Op::uniform:
      return fmt::format("uniform needs finite bounds, the low one first, but got {} and {}", first, second);
    case Op::normal:
      return fmt::format(
          "normal needs a finite mean and a finite deviation that is not negative, but got {} and {}", first,
          second);
    case Op::randint:
      return fmt::format("randint({}, {}) has no value to give; the high bound is excluded", first, second);
    default: return {};
  }
}

}  // namespace

std::string spelling_at(const Location& where) {
  constexpr size_t longest = 72;
  if (!where.file) return "the value";
  std::string text;
  for (const char c : std::string_view(where.file->text()).substr(where.offset, where.length)) {
    const bool blank = c == ' ' || c == '\t' || c == '\r' || c == '\n';
    if (!blank || !text.ends_with(' ')) text += blank ? ' ' : c;
  }
  if (text.size() <= longest) return text;
  return fmt::format("{} ... {}", text.substr(0, longest / 2), text.substr(text.size() - longest / 3));
}

Scalar precision_of(const TypedTree& tree, const Node& node) {
  if (node.op == Op::once) return precision_of(tree, tree.operand(node, 0));
  const bool narrow = node.op == Op::load || node.op == Op::cast || node.op == Op::as_bits;
  return narrow ? node.scalar : Scalar::f64;
}

std::string describe_value(const TypedTree& tree, const Node& node, uint64_t bits) {
  const Number value{node.kind, bits};
  const bool unwritten = node.kind == Kind::real && is_poison_nan(value.as_real());
  // Checks compare doubles, so a float is shown in full where its short form would look equal to a literal.
  const std::string brief = to_string(value, precision_of(tree, node));
  const std::string full = to_string(value);
  return fmt::format("{} is {}{}{}", spelling_at(node.where), brief,
                     brief == full ? "" : fmt::format(" ({})", full),
                     unwritten ? ", which looks like unwritten memory" : "");
}

std::string describe_position(const Frame& frame, uint64_t index, uint64_t lane) {
  std::string text = fmt::format("at i = {}", index);
  if (frame.shape.rank > 1) text += fmt::format(" (coordinates {})", frame.shape.coordinates(index));
  if (frame.lanes > 1) text += fmt::format(", lane {}", lane);
  return text;
}

void fail_out_of_range(const Location& where, std::string_view what, Number value, const Source& source,
                       size_t axis, size_t extent) {
  const BufferSymbol& buffer = source.buffer;
  const std::string room =
      axis == Node::flat_axis
          ? fmt::format("'{}', which has {}", buffer.name, counted(extent, "element"))
          : fmt::format("axis {} of '{}', whose shape is {}", axis, buffer.name, buffer.shape.to_string());
  std::vector<std::string> notes;
  if (value.as_real() < 0) notes.emplace_back("only a literal negative bound of a slice counts from the end");
  if (what == "index" && axis == Node::flat_axis && value.as_real() < 0 &&
      spelling_at(where) == to_string(value))
    notes.push_back(fmt::format("write {0}[len({0}) - {1}]", buffer.name, to_string(value).substr(1)));
  fail_input(where, fmt::format("{} {} is out of range for {}", what, to_string(value), room),
             std::move(notes));
}

void fail_operation(const TypedTree& tree, const Node& node, uint64_t a, uint64_t b) {
  const Number left{std::max(tree.operand(node, 0).kind, Kind::integer), a};
  const Node& second = tree.operand(node, node.operands[1] == no_node ? 0 : 1);
  const Number right{std::max(second.kind, Kind::integer), b};
  if (node.op == Op::subscript) {
    if (node.axis == Node::lane_axis)
      fail_input(node.where, fmt::format("lane {} is out of range for a vector of {}", to_string(left), b));
    if (node.axis != Node::field_axis)
      fail_out_of_range(node.where, "index", left, tree.sources[node.index], node.axis, b);
    fail_input(node.where, fmt::format("index {} is out of range for an array of {}", to_string(left), b));
  }
  if (std::string message = argument_message(node, left, right); !message.empty()) {
    fail_input(node.where, std::move(message));
  }
  const bool divides =
      node.op == Op::divide || node.op == Op::remainder || node.op == Op::ceil_div || node.op == Op::round_up;
  if (divides && b == 0) fail_input(node.where, "division of an integer by zero");
  if ((node.op == Op::shift_left || node.op == Op::shift_right) && b > 63) {
    fail_input(second.where, fmt::format("a shift must be from 0 to 63, but is {}", to_string(right)));
  }
  if (node.op == Op::power && right.as_long() < 0) {
    fail_input(node.where,
               fmt::format("an integer cannot be raised to the negative power {}", right.as_long()),
               {"for a real result, make the base real, as in 2.0 ** -1"});
  }
  fail_input(node.where, overflow_message(node.op, to_string(left), to_string(right)),
             {"arithmetic on ulong(...) wraps, and on double(...) it rounds"});
}

void fail_nan(const TypedTree& tree, const Node& comparison, uint64_t a, uint64_t b) {
  std::vector<std::string> notes = {fmt::format("'{}' {} a NaN; to test for one, use isnan(...)",
                                                spelling_at(comparison.where),
                                                comparison.implicit ? "tests" : "compares")};
  for (const size_t k : {0, 1}) {
    const Node& operand = tree.operand(comparison, k);
    if (!operand.known || !operand.implicit) notes.push_back(describe_value(tree, operand, k == 0 ? a : b));
  }
  throw MetNan(Fault::input, {Severity::error, comparison.where, "a NaN was compared", std::move(notes)});
}

bool drops_remainder(const Node& division, uint64_t a, uint64_t b) {
  uint64_t unused = 0;
  return !operation_for(Op::divides_evenly, division.kind).one(a, b, unused);
}

std::string remainder_advice(const Node& division) {
  return fmt::format("for a real quotient, make one side real, as in 1.0 / 3; if it is meant, write long({})",
                     spelling_at(division.where));
}

}  // namespace clpipe::core
