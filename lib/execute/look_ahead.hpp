#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "execute/instance.hpp"

namespace clpipe::core {

/// Binds the next case of a sweep while the device is at work on this one. Binding changes nothing outside
/// its Instance, and is given up if it needs a build, a file or a long evaluation. So the next case gets what
/// it would in its own turn, and this one is held up for microseconds at most.
class LookAhead {
 public:
  /// Does nothing if a case is ready, or if recent ones were slow to bind. It throws nothing.
  void prepare(FunctionRef<Case()> next, Runtime& runtime, const RunOptions& options, Observer& observer);
  /// The case that is ready, or null. Its observer hears now what it would have heard while binding.
  std::unique_ptr<Instance> take();
  /// Tells of each case that has run.
  void note(const CaseResult& result);

 private:
  std::unique_ptr<Instance> ready_;
  std::optional<double> timeout_;
  bool last_was_quick_ = false;
  size_t cases_to_pause_ = 0;
};

}  // namespace clpipe::core
