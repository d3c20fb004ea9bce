#pragma once

#include <cstddef>
#include <span>

#include "base/function_ref.hpp"
#include "data/region.hpp"

namespace clpipe::core {

// Moves elements of `size` bytes between a region of a buffer and a packed array. `buffer` is the address of
// the buffer's element 0, and `packed` that of the region's element `positions.begin`.

void gather(const std::byte* buffer, const Region& region, Range positions, size_t size, std::byte* packed);
void scatter(const std::byte* packed, const Region& region, Range positions, size_t size, std::byte* buffer);

/// Covers `out` with copies of `element`.
void tile(std::span<const std::byte> element, std::span<std::byte> out);

/// How many elements of `size` bytes make one task of `for_each_share`. It does not depend on the threads.
size_t share_length(size_t size);
/// Covers `positions` with ranges of `share_length`, on several threads if there are several.
void for_each_share(Range positions, size_t size, FunctionRef<void(Range)> work);

}  // namespace clpipe::core
