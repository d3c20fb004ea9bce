#pragma once

namespace clpipe::core {

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(const Loop& loop) {
  return loop();
}
#endif

/// Runs `loop()` compiled for the widest vectors that this processor has. Nothing is fused or reordered, so
/// the bits are the same either way.
template <class Loop>
auto vectorised(const Loop& loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return run_with_avx2(loop);
#endif
  return loop();
}

}  // namespace clpipe::core
