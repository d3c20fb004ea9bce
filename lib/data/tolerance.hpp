#pragma once

#include <cstdint>
#include <optional>

namespace clpipe::core {

struct Tolerance {
  double abs = 0;
  double rel = 0;
  uint64_t ulp = 0;
  /// Stands alone.
  std::optional<double> norm;
  bool nan_equal = false;
};

}  // namespace clpipe::core
