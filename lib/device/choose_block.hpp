#pragma once

#include <array>

namespace clpipe::core {

/// A CUDA block that divides `global` in each dimension and has at most `max_threads` threads. It is about
/// 256 threads, in whole warps where the size allows that.
std::array<size_t, 3> choose_block(const std::array<size_t, 3>& global, size_t max_threads);

}  // namespace clpipe::core
