#pragma once

#include <cstdint>
#include <optional>

#include "expr/operations.hpp"

namespace clpipe::core {

// Work on the first `count` values of Columns, where `count` is not 0. `out` has room for as many.

/// Writes the values to `out`, unless they are there already.
void copy_column(const Column& column, size_t count, uint64_t* out);
/// The values as an array, which is `out` unless they are one already.
const uint64_t* as_array(const Column& column, size_t count, uint64_t* out);

/// An integer Op on two progressions, where that is sure to have no error and is quicker than value by value.
std::optional<Column> apply_to_progressions(Op op, Kind kind, const Column& a, const Column& b, size_t count,
                                            uint64_t* out);
/// A progression of longs as reals, likewise.
std::optional<Column> progression_as_reals(const Column& column, size_t count, uint64_t* out);
/// `index / stride % extent`, for indices that are in range.
Column coordinate_column(const Column& index, size_t stride, size_t extent, size_t count, uint64_t* out);

/// Makes a mask that is 1 where the mask `within` (null for everywhere) is 1 and the boolean `condition`
/// equals `wanted`. Returns how many that is.
size_t narrow_mask(const uint64_t* within, const uint64_t* condition, bool wanted, size_t count,
                   uint64_t* out);
/// Puts `chosen` into `out` where `mask` is marked.
void blend(const uint64_t* mask, const uint64_t* chosen, size_t count, uint64_t* out);

/// Widens the scalars at `data + element * size + offset`.
Column load_column(Scalar scalar, const std::byte* data, size_t size, const Column& elements,
                   const Column& offsets, size_t count, uint64_t* out);

}  // namespace clpipe::core
