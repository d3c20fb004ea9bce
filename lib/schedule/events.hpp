#pragma once

#include <cstddef>
#include <vector>

#include "schedule/plan.hpp"

namespace clpipe::core {

/// Decides which steps record an event, because another stream may wait for them. This affects only speed:
/// Queues decides the real waits at run time.
void place_events(const BoundCase& bound, Plan& plan);

/// A wait that a run may make.
struct PossibleWait {
  const Step* waiter = nullptr;
  const Step* awaited = nullptr;
  /// As each of the two names it.
  MemoryUse waiter_use;
  MemoryUse awaited_use;
  /// The awaited step is that of an earlier pass of a loop.
  bool across_passes = false;
};

/// For each step, each of its buffers and each other queue: the nearest conflicting step that can come
/// before.
std::vector<PossibleWait> possible_waits(const BoundCase& bound, const Plan& plan);

}  // namespace clpipe::core
