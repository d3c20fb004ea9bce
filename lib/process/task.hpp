#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "process/worker_status.hpp"

namespace clpipe::core {

/// A piece of work for a worker. The pool does not look inside it.
struct Task {
  uint64_t id = 0;
  /// What many tasks share. A worker is sent it only if its previous task had another.
  std::shared_ptr<const std::string> setup;
  std::string request;
};

/// Why a task got no reply.
struct Loss {
  enum class Cause : uint8_t {
    /// The worker faulted or exited, perhaps because an earlier task had damaged its memory.
    crash,
    /// A signal from outside ended it.
    killed,
    timeout,
    /// No worker lived long enough to begin the task.
    no_start,
  };

  Cause cause = Cause::crash;
  /// `crashed with SIGSEGV`, `was killed by SIGKILL`, `exited with status 1`, `timed out after 2 s` or
  /// `hung`.
  std::string what;
  /// The signal that ended the worker, or 0.
  int signal = 0;
  /// For a timeout: the limit was the task's own, not the pool's.
  bool is_own_limit = false;
  double seconds = 0;
};

/// Where a ProcessPool gets its tasks, and leaves their outcomes. Each task gets one reply or one loss, in
/// any order, unless the run is stopped first.
class TaskSource {
 public:
  virtual ~TaskSource() = default;

  /// The next task, or none if nothing can start until another task ends. The run is over when there is none
  /// and none is under way.
  virtual std::optional<Task> next() = 0;
  /// About how many more tasks there are that do not depend on an outcome. Workers get those ahead of time.
  /// With 0, `next` is called only when a worker is idle.
  virtual size_t backlog() const { return 0; }
  /// False stops the run, and kills the tasks that are under way.
  virtual bool wants_more() const { return true; }

  /// What the task prints, as it happens.
  virtual void on_output(uint64_t /*task*/, std::string_view /*text*/) {}
  virtual void on_reply(uint64_t task, std::string_view reply) = 0;
  virtual void on_loss(uint64_t task, const Loss& loss, const WorkerStatus& status) = 0;
  /// The task crashed in a worker that earlier tasks may have damaged, and starts again in a fresh one.
  virtual void on_retry(uint64_t /*task*/, const Loss& /*loss*/, const WorkerStatus& /*status*/) {}
  /// A worker that had done tasks crashed while it had none in hand.
  virtual void on_stray_crash(const Loss& /*loss*/) {}
  /// The pool is about to wait, as it does many times a second. `task` is the earliest that is under way.
  virtual void on_wait(uint64_t /*task*/, const WorkerStatus& /*status*/) {}
};

}  // namespace clpipe::core
