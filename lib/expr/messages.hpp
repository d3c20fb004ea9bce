#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/diagnostic.hpp"
#include "expr/typed_tree.hpp"

namespace clpipe::core {

/// Thrown while a check is judged, with the operands' values as its notes.
struct MetNan : Error {
  using Error::Error;
};

/// The text at a place, on one line, and without its middle if it is long.
std::string spelling_at(const Location& where);
/// `a[k] is 0.1`, with as many digits as the node's own type needs.
std::string describe_value(const TypedTree& tree, const Node& node, uint64_t bits);
/// The type whose digits tell the node's values apart.
Scalar precision_of(const TypedTree& tree, const Node& node);
/// `at i = 7 (coordinates [1, 3]), lane 2`.
std::string describe_position(const Frame& frame, uint64_t index, uint64_t lane);

/// Says why the node's Operation, or its random function, refused these operands.
[[noreturn]] void fail_operation(const TypedTree& tree, const Node& node, uint64_t a, uint64_t b);
[[noreturn]] void fail_nan(const TypedTree& tree, const Node& comparison, uint64_t a, uint64_t b);
/// `what` is `index` or `bound`.
[[noreturn]] void fail_out_of_range(const Location& where, std::string_view what, Number value,
                                    const Source& source, size_t axis, size_t extent);

bool drops_remainder(const Node& division, uint64_t a, uint64_t b);
std::string remainder_advice(const Node& division);

/// `sink` is a Scope or a Context.
template <class Sink>
void warn_of_remainder(Sink& sink, const Node& division) {
  sink.warn(division.where, "this division of integers drops a remainder, and its result is used as a real",
            {remainder_advice(division)});
}

/// Runs `action`, and adds `note()` to an Error that it throws. The Error is copied first, since several
/// threads may be passing the same one on.
template <class Action, class Note>
auto noting(const Action& action, const Note& note) {
  const auto noted = [&](auto error) {
    error.add_note(note());
    return error;
  };
  try {
    return action();
  } catch (const MetNan& met) {
    throw noted(met);
  } catch (const Error& error) {
    throw noted(error);
  }
}

}  // namespace clpipe::core
