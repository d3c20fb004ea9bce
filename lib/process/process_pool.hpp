#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "process/worker_process.hpp"

namespace clpipe::core {

constexpr size_t most_jobs = 200;

/// Runs tasks in worker processes. A worker serves many tasks, and is replaced if it crashes, hangs or exits.
/// Workers die with the thread that started them, so one thread must use the pool for all its life.
class ProcessPool {
 public:
  struct Options {
    /// Tells a worker which kind of tasks it will get.
    std::string kind;
    size_t jobs = 1;
    /// Seconds for a task, or 0 for no limit. Of this and the task's own limit, the shorter holds.
    double timeout = 0;
    /// Gets what workers write to standard error.
    std::function<void(std::string_view)> log;
  };

  /// Once `cancelled` is set, each call returns soon.
  ProcessPool(Options options, const std::atomic<bool>& cancelled);
  ~ProcessPool();

  /// What a worker sends when it has started. Getting none is a run error.
  const std::string& greeting();
  /// Returns when the source has no more tasks or wants no more, or the run is cancelled. Idle workers stay
  /// for the next call. Having no worker, and no way to start one, is a run error.
  void run(TaskSource& source);
  /// What the destructor does with idle workers.
  enum class Ending : uint8_t {
    /// It kills them and waits, which puts their time and memory on this process's account, where `time`
    /// looks.
    killed,
    /// It does not wait, since some drivers take long to tear down.
    detached,
    /// It lets them exit.
    by_themselves,
  };
  void set_ending(Ending ending) { ending_ = ending; }

 private:
  struct Worker;

  void start_worker(std::unique_ptr<Worker>& slot);
  bool has_task();
  void dispatch();
  size_t queue_limit(const Worker& worker) const;
  static void assign(Worker& worker, Task task);
  void requeue_tasks(Worker& worker);
  void wait();
  void discount_suspension();
  void receive(Worker& worker, const ChannelFrame& frame);
  void forward_output(Worker& worker, bool task_is_over);
  void forward_log(Worker& worker, bool with_partial_line) const;
  void enforce_time_limit(Worker& worker) const;
  void handle_exit(std::unique_ptr<Worker>& slot);
  void announce_wait();
  bool workers_are_idle() const;
  void kill_busy_workers();

  Options options_;
  const std::atomic<bool>& cancelled_;
  /// A slot is empty where a worker has ended or has not been needed.
  std::vector<std::unique_ptr<Worker>> workers_;
  /// Fewer than the jobs that were asked for, once the system has refused one.
  size_t most_workers_;
  std::optional<std::string> greeting_;
  TaskSource* source_ = nullptr;
  /// Tasks that have been taken from the source, and that no worker has.
  std::deque<Task> waiting_;
  /// Workers in a row that ended before they began a task, and how the last one did.
  size_t failed_starts_ = 0;
  std::string last_failed_start_;
  double last_awake_ = steady_seconds();
  bool stopping_ = false;
  Ending ending_ = Ending::killed;
};

}  // namespace clpipe::core
