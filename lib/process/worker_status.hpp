#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace clpipe::core {

/// What a worker is doing, in memory that its parent can read at any time, even after the worker has crashed.
struct WorkerStatus {
  std::atomic<uint64_t> tasks_begun;
  /// When the task's time limit began to count, by `steady_seconds`.
  std::atomic<double> begun_at;
  /// The task's own time limit, or 0.
  std::atomic<double> timeout;
  /// A running mean of this worker's time for a task.
  std::atomic<double> usual_seconds;
  /// Space in which a task records its progress, in a layout of its own. It starts as zeros, and takes memory
  /// only where it is written.
  alignas(64) std::array<std::byte, size_t{2} << 20> notes;
};

/// A WorkerStatus in shared memory. The memory goes when the last process that maps it ends.
class SharedStatus {
 public:
  SharedStatus();
  /// Maps the one that another process made.
  explicit SharedStatus(int id);
  SharedStatus(const SharedStatus&) = delete;
  SharedStatus& operator=(const SharedStatus&) = delete;
  ~SharedStatus();

  int id() const { return id_; }
  WorkerStatus& operator*() const { return *status_; }
  WorkerStatus* operator->() const { return status_; }

 private:
  int id_;
  WorkerStatus* status_;
};

}  // namespace clpipe::core
