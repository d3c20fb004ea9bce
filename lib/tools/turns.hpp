#pragma once

#include <sys/types.h>

#include <array>

#include "base/descriptor.hpp"
#include "execute/step_observer.hpp"

namespace clpipe::core {

// Workers that time cases build their programs at the same time, and take turns for the rest. Each builds the
// case that it will time, so nothing passes between them. The turns are file locks, which the system releases
// if a worker crashes or is killed.

/// How a worker finds the locks: as open files of its parent.
struct TurnLocks {
  /// 0 if there is one worker, which needs none.
  pid_t owner = 0;
  std::array<int, 3> descriptors{};
};

/// The locks, in the parent.
class TurnKeeper {
 public:
  TurnKeeper();

  TurnLocks locks() const { return locks_; }

 private:
  TurnLocks locks_;
  std::vector<Descriptor> files_;
};

/// One case's turn, in a worker. The case's time limit does not count while it waits.
class Turn {
 public:
  /// Waits until the case may be built: not while any case is being timed on a CPU device.
  Turn(const TurnLocks& locks, bool is_cpu, StepObserver& observer);

  /// Waits until the case may run. A device other than a CPU runs one case at a time.
  void wait_to_run();
  /// Waits until nothing else uses the device.
  void wait_to_time();

 private:
  class Lock {
   public:
    Lock(pid_t owner, int descriptor);

    /// `operation` is that of `flock`.
    void set(int operation, StepObserver& observer) const;

   private:
    Descriptor file_;
  };

  bool is_cpu_;
  StepObserver& observer_;
  /// Held, shared, by each case that waits to be timed on a CPU device. No build starts until they are all
  /// done, and the builds then start together.
  Lock gate_;
  Lock processors_;
  Lock device_;
};

}  // namespace clpipe::core
