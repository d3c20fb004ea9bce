#include "data/elements.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/checked.hpp"
#include "base/parallel.hpp"

namespace clpipe::core {
namespace {

/// Calls `move(offset in the buffer, offset in the packed array, bytes)` for each stretch of the region.
template <class Move>
void for_each_stretch(const Region& region, Range positions, size_t size, Move move) {
  region.for_each_run(positions, SIZE_MAX, [&](Run run, size_t position) {
    const size_t packed = (position - positions.begin) * size;
    const size_t together = run.stride == 1 ? run.count : 1;
    for (size_t k = 0; k < run.count; k += together) {
      move((run.first + k * run.stride) * size, packed + k * size, together * size);
    }
  });
}

}  // namespace

void gather(const std::byte* buffer, const Region& region, Range positions, size_t size, std::byte* packed) {
  for_each_stretch(region, positions, size, [&](size_t from, size_t to, size_t bytes) {
    std::memcpy(packed + to, buffer + from, bytes);
  });
}

void scatter(const std::byte* packed, const Region& region, Range positions, size_t size, std::byte* buffer) {
  for_each_stretch(region, positions, size, [&](size_t to, size_t from, size_t bytes) {
    std::memcpy(buffer + to, packed + from, bytes);
  });
}

void tile(std::span<const std::byte> element, std::span<std::byte> out) {
  if (out.empty()) return;
  std::memcpy(out.data(), element.data(), element.size());
  // The part that is copied doubles until it would leave the first-level cache.
  constexpr size_t cached = 8192;
  size_t source = element.size();
  for (size_t done = source; done < out.size();) {
    const size_t bytes = std::min(source, out.size() - done);
    std::memcpy(out.data() + done, out.data(), bytes);
    done += bytes;
    if (source < cached) source = done;
  }
}

size_t share_length(size_t size) {
  // One huge page, so that two threads seldom fault on the same one.
  constexpr size_t share_bytes = size_t{2} << 20;
  return share_bytes / size;
}

void for_each_share(Range positions, size_t size, FunctionRef<void(Range)> work) {
  const size_t length = share_length(size);
  parallel_for(ceil_div(positions.size(), length), [&](size_t k) {
    const size_t begin = positions.begin + k * length;
    work({begin, std::min(positions.end, begin + length)});
  });
}

}  // namespace clpipe::core
