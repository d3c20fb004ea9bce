#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace clpipe::core {

struct Progress {
  size_t cases = 0;
  size_t done = 0;
  size_t wrong = 0;
  double seconds = 0;

  /// The earliest case that is running, if any, and the outermost loop that it is in.
  std::string id;
  uint64_t passes = 0;
  uint64_t passes_done = 0;
  double loop_seconds = 0;
};

/// `[12/200] 1 wrong, pass 400/1000, about 12 s left: advect[steps=1000]`.
std::string progress_line(const Progress& progress);

}  // namespace clpipe::core
