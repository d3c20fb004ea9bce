#pragma once

#include <cstdint>

#include "base/function_ref.hpp"
#include "expr/typed_tree.hpp"

namespace clpipe::core {

// Regions and ranges, from the values of their bounds.

/// `value` gives the bits of each bound. One that is out of range is an error.
Region select(const TypedTree& tree, const Slicing& selection, FunctionRef<uint64_t(NodeId)> value);
bool has_known_bounds(const TypedTree& tree, const Slicing& selection);
Region select_known(const TypedTree& tree, const Slicing& selection);
/// The operands of one reduction must have as many elements as each other.
void check_same_count(const Slicing& first, const Region& of_first, const Slicing& other,
                      const Region& of_other);

/// Refuses anything but `range` with one to three arguments.
void check_range_call(const Expression& expression);
/// A step of 0 is an error.
IntegerRange make_range(int64_t start, int64_t stop, int64_t step, const Location& step_where);

}  // namespace clpipe::core
