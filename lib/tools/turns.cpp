#include "tools/turns.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/diagnostic.hpp"

namespace clpipe::core {
namespace {

[[noreturn]] void fail_to_lock() {
  fail_run({},
           "cannot take the lock that keeps workers from timing cases at once: " +
               std::generic_category().message(errno),
           {"-j 1 needs no lock"});
}

}  // namespace

TurnKeeper::TurnKeeper() : locks_{getpid()} {
  for (int& descriptor : locks_.descriptors) {
    descriptor = files_.emplace_back(memfd_create("clpipe-turn", MFD_CLOEXEC)).get();
    if (descriptor < 0) fail_to_lock();
  }
}

Turn::Lock::Lock(pid_t owner, int descriptor) {
  if (owner == 0) return;
  // An inherited descriptor would share its lock with the parent and every other worker.
  file_ = Descriptor(open(fmt::format("/proc/{}/fd/{}", owner, descriptor).c_str(), O_RDWR | O_CLOEXEC));
  if (file_.get() < 0) fail_to_lock();
}

void Turn::Lock::set(int operation, StepObserver& observer) const {
  if (file_.get() < 0) return;
  observer.on_pause();
  int status = flock(file_.get(), operation);
  while (status != 0 && errno == EINTR) status = flock(file_.get(), operation);
  observer.on_repetition();
  if (status != 0) fail_to_lock();
}

Turn::Turn(const TurnLocks& locks, bool is_cpu, StepObserver& observer)
    : is_cpu_(is_cpu),
      observer_(observer),
      gate_(locks.owner, locks.descriptors[0]),
      processors_(locks.owner, locks.descriptors[1]),
      device_(locks.owner, locks.descriptors[2]) {
  gate_.set(LOCK_EX, observer_);
  processors_.set(LOCK_SH, observer_);
  gate_.set(LOCK_UN, observer_);
}

void Turn::wait_to_run() {
  if (!is_cpu_) device_.set(LOCK_EX, observer_);
}

void Turn::wait_to_time() {
  if (!is_cpu_) return;
  processors_.set(LOCK_UN, observer_);
  gate_.set(LOCK_SH, observer_);
  processors_.set(LOCK_EX, observer_);
}

}  // namespace clpipe::core
