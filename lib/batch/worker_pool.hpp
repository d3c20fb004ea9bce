#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "batch/loss.hpp"
#include "batch/worker_process.hpp"
#include "device/device_info.hpp"
#include "report/terminal.hpp"

namespace clpipe::core {

/// The work that a WorkerPool deals out. Each task gets one reply or one loss, in any order, unless the run
/// is stopped first.
class Tasks {
 public:
  virtual ~Tasks() = default;

  virtual size_t count() const = 0;
  /// A worker is sent a task's `setup` only if its previous task had another key.
  virtual size_t setup_key(size_t /*task*/) const { return 0; }
  virtual std::string setup(size_t /*task*/) const { return {}; }
  virtual std::string request(size_t task) const = 0;

  /// What the task prints, as it happens.
  virtual void on_output(size_t /*task*/, std::string_view /*text*/) {}
  virtual void on_reply(size_t task, std::string_view reply) = 0;
  virtual void on_loss(size_t task, const Loss& loss) = 0;
  /// It crashed in a worker that earlier tasks may have damaged, and starts again in a fresh one.
  virtual void on_retry(size_t /*task*/, const Loss& /*loss*/) {}
  /// A worker that had done tasks crashed while it had none in hand. `ending` is from `how_it_ended`.
  virtual void on_stray_crash(const std::string& /*ending*/) {}
  /// Many times a second, with the earliest task that is running.
  virtual void on_tick(size_t /*task*/, const Activity& /*activity*/) {}
  /// False stops the run.
  virtual bool wants_more() const { return true; }
};

/// Runs tasks in worker processes, which are reused, and replaced when they crash, hang or retire.
class WorkerPool {
 public:
  struct Options {
    /// The command whose worker function serves the tasks.
    std::string kind;
    size_t jobs = 1;
    /// Seconds for a task, or 0 for no limit. Of this and the task's own, the shorter holds.
    double timeout = 0;
  };

  /// The first worker starts at once. What workers write to standard error goes to `terminal`.
  WorkerPool(Options options, Terminal& terminal);
  ~WorkerPool();

  /// Waits for a worker to list them. Having none, or being interrupted, is a run error.
  const std::vector<DeviceInfo>& devices();
  /// Returns when all are done, the tasks want no more, or the process is interrupted. It ends the workers.
  /// Having none, and no way to start one, is a run error.
  void run(Tasks& tasks);

 private:
  struct Worker;

  void hire(std::unique_ptr<Worker>& place);
  void deal();
  size_t depth_for(const Worker& worker) const;
  void give(Worker& worker, size_t task);
  void take_back(Worker& worker);
  void wait();
  void excuse_absence();
  void attend(Worker& worker);
  void accept(Worker& worker, const ChannelFrame& frame);
  void pass_on_output(Worker& worker, bool task_is_over);
  void enforce_time_limit(Worker& worker) const;
  void bury(std::unique_ptr<Worker>& place);
  void tick();
  bool workers_are_idle() const;
  void stop();

  Options options_;
  Terminal& terminal_;
  /// Empty where a worker has ended or has not been needed.
  std::vector<std::unique_ptr<Worker>> workers_;
  /// Fewer than the jobs that were asked for, once the system has refused one.
  size_t most_workers_;
  std::vector<DeviceInfo> devices_;
  std::optional<Diagnostic> no_devices_;

  Tasks* tasks_ = nullptr;
  size_t next_task_ = 0;
  size_t unanswered_ = 0;
  /// Tasks that were sent to a worker which ended before it began them.
  std::set<size_t> returned_;
  size_t false_starts_ = 0;
  double last_awake_ = steady_seconds();
  bool stopping_ = false;
};

}  // namespace clpipe::core
