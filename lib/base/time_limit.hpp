#pragma once

#include <fmt/core.h>

#include <atomic>

#include "base/clock.hpp"
#include "base/diagnostic.hpp"

namespace clpipe::core {

/// Bounds each expression that a run evaluates outside its workers, such as a sweep's `where`. A worker that
/// overruns is killed, but these evaluations have to stop themselves.
class TimeLimit {
 public:
  /// With 0 seconds, only `cancelled` ends an evaluation.
  TimeLimit(double seconds, const std::atomic<bool>& cancelled) : seconds_(seconds), cancelled_(cancelled) {}

  /// Starts on the next evaluation. Its time counts from its first `check`, so a short one reads no clock.
  void restart() { deadline_.store(0, std::memory_order_relaxed); }

  void check_cancelled() const {
    if (cancelled_) fail_run({}, "the run was interrupted");
  }

  /// Throws a run error if the evaluation must stop. Any thread may call it.
  void check() {
    check_cancelled();
    if (seconds_ == 0) return;
    const double now = steady_seconds();
    if (double known = 0; deadline_.compare_exchange_strong(known, now + seconds_) || now < known) return;
    fail_run({}, fmt::format("evaluating this timed out after {} s", seconds_), {"the limit is --timeout"});
  }

 private:
  double seconds_;
  const std::atomic<bool>& cancelled_;
  std::atomic<double> deadline_ = 0;
};

}  // namespace clpipe::core
