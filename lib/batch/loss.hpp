#pragma once

#include <optional>
#include <string>

#include "batch/activity.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// Why a task got no reply.
struct Loss {
  bool timed_out = false;
  /// Names the signal or the time limit, and the step that was reached.
  Message message;
  double seconds = 0;
  Phase phase = Phase::build;
};

/// `crashed with SIGSEGV`, `was killed by SIGKILL`, `exited with status 1`, from a `waitpid` status.
std::string how_it_ended(std::optional<int> status);
/// Whether damage that an earlier task did to the worker's memory could be the cause.
bool may_be_inherited(std::optional<int> status);

Loss crash_loss(const Activity& activity, std::optional<int> status);
Loss timeout_loss(const Activity& activity, double limit);

}  // namespace clpipe::core
