#include "process/worker_status.hpp"

#include <fmt/core.h>
#include <sys/shm.h>

#include <cerrno>
#include <system_error>

#include "base/diagnostic.hpp"

namespace clpipe::core {

// System V memory, unlike a mapped file, is not subject to `ulimit -f`.
SharedStatus::SharedStatus() : SharedStatus(shmget(IPC_PRIVATE, sizeof(WorkerStatus), 0600)) {
  shmctl(id_, IPC_RMID, nullptr);
}

SharedStatus::SharedStatus(int id)
    : id_(id), status_(id < 0 ? nullptr : static_cast<WorkerStatus*>(shmat(id, nullptr, 0))) {
  if (id < 0 || reinterpret_cast<intptr_t>(status_) == -1) {
    fail_run({},
             fmt::format("cannot share memory with a worker: {}", std::generic_category().message(errno)));
  }
}

SharedStatus::~SharedStatus() { shmdt(status_); }

}  // namespace clpipe::core
