#include "device/choose_block.hpp"

#include <algorithm>

namespace clpipe::core {
namespace {

/// The largest multiple of `step`, up to `limit`, that divides `extent`; or 0.
size_t largest_divisor(size_t extent, size_t limit, size_t step) {
  size_t divisor = std::min(limit, extent) / step * step;
  while (divisor > 0 && extent % divisor != 0) divisor -= step;
  return divisor;
}

}  // namespace

std::array<size_t, 3> choose_block(const std::array<size_t, 3>& global, size_t max_threads) {
  constexpr size_t warp = 32;
  constexpr size_t deepest_block = 64;
  const size_t wanted = std::min<size_t>(256, max_threads);
  size_t x = largest_divisor(global[0], wanted, warp);
  if (x == 0) x = largest_divisor(global[0], wanted, 1);
  if (x < warp) x = largest_divisor(global[0], max_threads, 1);
  const size_t y = largest_divisor(global[1], std::max<size_t>(wanted / x, 1), 1);
  return {x, y, largest_divisor(global[2], std::clamp<size_t>(wanted / x / y, 1, deepest_block), 1)};
}

}  // namespace clpipe::core
