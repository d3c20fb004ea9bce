#include "process/process_pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

constexpr int poll_milliseconds = 20;
constexpr size_t longest_queue = 512;
/// With several workers, each is sent about this much work ahead, so that they finish together.
constexpr double seconds_queued = 0.004;
/// Between two looks at busy workers. The replies of this time must fit in a pipe.
constexpr double longest_pause = 0.004;
constexpr size_t most_failed_starts = 3;
/// A driver may take this long to start, whatever the time limit of a task.
constexpr double least_seconds_to_start = 60;
/// A worker that is stuck in a driver may never die, and is then left behind.
constexpr double seconds_to_die = 5;

}  // namespace

struct ProcessPool::Worker {
  explicit Worker(const std::string& kind) : process(kind) {}
  Worker(const Worker&) = delete;
  ~Worker() {
    process.kill();
    for (const std::string& file : hidden_files) unlink(file.c_str());
  }

  bool is_running_a_task() const { return !queue.empty() && process.status().tasks_begun == replies + 1; }

  WorkerProcess process;
  /// Sent, and not answered.
  std::deque<Task> queue;
  std::shared_ptr<const std::string> setup;
  uint64_t replies = 0;
  double last_heard = steady_seconds();
  /// Seconds that do not count against the task at hand.
  double suspended = 0;
  /// It has exited or been killed, and gets no more tasks.
  bool is_leaving = false;
  /// The task that it was killed for, and why.
  std::optional<std::pair<uint64_t, Loss>> overdue;
  /// Half-written files that the task at hand may leave.
  std::vector<std::string> hidden_files;
};

ProcessPool::ProcessPool(Options options, const std::atomic<bool>& cancelled)
    : options_(std::move(options)),
      cancelled_(cancelled),
      workers_(options_.jobs),
      most_workers_(options_.jobs) {}

ProcessPool::~ProcessPool() {
  const double deadline =
      ending_ != Ending::detached && workers_are_idle() ? steady_seconds() + seconds_to_die : 0;
  for (const auto& worker : workers_) {
    if (worker && ending_ == Ending::by_themselves) worker->process.dismiss(deadline);
    if (worker) worker->process.reap(deadline);
  }
}

const std::string& ProcessPool::greeting() {
  while (!greeting_) {
    if (cancelled_) fail_run({}, "the run was interrupted");
    if (failed_starts_ >= most_failed_starts)
      fail_run({}, fmt::format("a worker {} while starting", last_failed_start_));
    if (!workers_.front()) start_worker(workers_.front());
    wait();
  }
  return *greeting_;
}

void ProcessPool::run(TaskSource& source) {
  source_ = &source;
  stopping_ = false;
  waiting_.clear();
  try {
    while (source.wants_more() && !cancelled_ && (!workers_are_idle() || has_task())) {
      dispatch();
      announce_wait();
      wait();
    }
    kill_busy_workers();
  } catch (...) {
    for (std::unique_ptr<Worker>& worker : workers_) worker.reset();
    source_ = nullptr;
    throw;
  }
  source_ = nullptr;
}

/// The slot stays empty if the system has no room for another worker, and those that there are can go on.
void ProcessPool::start_worker(std::unique_ptr<Worker>& slot) {
  const size_t living = workers_.size() - std::ranges::count(workers_, std::unique_ptr<Worker>());
  if (living >= most_workers_) return;
  try {
    slot = std::make_unique<Worker>(options_.kind);
  } catch (const Error& error) {
    if (living == 0) throw;
    most_workers_ = living;
    options_.log(fmt::format("{}; going on with {}\n", error.what(), counted(living, "worker")));
  }
}

bool ProcessPool::has_task() {
  if (!waiting_.empty()) return true;
  std::optional<Task> task = source_->next();
  if (task) waiting_.push_back(std::move(*task));
  return task.has_value();
}

void ProcessPool::dispatch() {
  for (std::unique_ptr<Worker>& worker : workers_) {
    if (!worker && has_task()) start_worker(worker);
    if (!worker || worker->is_leaving) continue;
    const size_t limit = queue_limit(*worker);
    while (worker->queue.size() < limit && !worker->process.is_backed_up() && has_task()) {
      // The times of the tasks so far say nothing about those of another setup.
      if (workers_.size() > 1 && !worker->queue.empty() && worker->setup != waiting_.front().setup) break;
      assign(*worker, std::move(waiting_.front()));
      waiting_.pop_front();
    }
    worker->process.flush();
  }
}

size_t ProcessPool::queue_limit(const Worker& worker) const {
  const size_t backlog = source_->backlog();
  if (workers_.size() == 1) return backlog > 0 ? longest_queue : 1;
  const double by_time = seconds_queued / std::max(worker.process.status().usual_seconds.load(), 1e-6);
  const size_t fair_share = backlog / (2 * workers_.size());
  return 1 + std::min({static_cast<size_t>(by_time), fair_share, worker.replies / 2, longest_queue});
}

void ProcessPool::assign(Worker& worker, Task task) {
  // An equal setup of an earlier run need not be sent either.
  if (worker.setup != task.setup && (!worker.setup || *worker.setup != *task.setup))
    worker.process.send(FrameKind::setup, *task.setup);
  worker.setup = task.setup;
  worker.process.send(FrameKind::task, task.request);
  if (worker.queue.empty()) worker.last_heard = steady_seconds();
  worker.queue.push_back(std::move(task));
}

void ProcessPool::requeue_tasks(Worker& worker) {
  waiting_.insert(waiting_.begin(), worker.queue.begin(), worker.queue.end());
  worker.queue.clear();
  worker.is_leaving = true;
}

void ProcessPool::wait() {
  // Waking this process for each reply would cost a worker more than a tiny task does.
  double pause = longest_pause;
  for (const auto& worker : workers_) {
    if (!worker) continue;
    const auto queued = static_cast<double>(worker->queue.size());
    pause = std::min(pause, queued > 8 ? worker->process.status().usual_seconds * queued / 4 : 0);
  }
  if (pause > longest_pause / 8) std::this_thread::sleep_for(std::chrono::duration<double>(pause));

  std::vector<pollfd> watched;
  for (const auto& worker : workers_) {
    if (worker) worker->process.watch(watched);
  }
  poll(watched.data(), watched.size(), poll_milliseconds);
  discount_suspension();

  std::span<const pollfd> answers = watched;
  for (std::unique_ptr<Worker>& worker : workers_) {
    if (!worker) continue;
    const bool lives = worker->process.receive(answers);
    answers = answers.subspan(WorkerProcess::watched_count);
    forward_log(*worker, false);
    while (const std::optional<ChannelFrame> frame = worker->process.next_frame()) receive(*worker, *frame);
    forward_output(*worker, false);
    const bool is_stuck = worker->is_leaving && steady_seconds() - worker->last_heard > seconds_to_die;
    if (lives && !is_stuck) {
      enforce_time_limit(*worker);
    } else {
      handle_exit(worker);
    }
  }
}

/// While this process is suspended, or held up by a slow reader of its output, its workers are too.
void ProcessPool::discount_suspension() {
  constexpr double least_suspension = 0.5;
  const double now = steady_seconds();
  const double asleep = now - std::exchange(last_awake_, now);
  for (const auto& worker : workers_) {
    if (!worker || worker->queue.empty() || asleep < least_suspension) continue;
    worker->suspended += std::min(asleep, now - worker->last_heard);
  }
}

void ProcessPool::receive(Worker& worker, const ChannelFrame& frame) {
  if (frame.kind == FrameKind::greeting) {
    if (!greeting_) greeting_ = frame.payload;
  } else if (frame.kind == FrameKind::hidden_file) {
    std::error_code unreadable;
    std::vector<std::string>& files = worker.hidden_files;
    if (!files.empty() && !std::filesystem::exists(files.back(), unreadable)) files.pop_back();
    files.emplace_back(frame.payload);
  } else if (!worker.queue.empty()) {
    forward_output(worker, true);
    const uint64_t task = worker.queue.front().id;
    worker.queue.pop_front();
    worker.hidden_files.clear();
    worker.last_heard = steady_seconds();
    worker.suspended = 0;
    ++worker.replies;
    failed_starts_ = 0;
    if (frame.kind == FrameKind::last_reply) requeue_tasks(worker);
    source_->on_reply(task, frame.payload);
  }
}

void ProcessPool::forward_output(Worker& worker, bool task_is_over) {
  const std::string text = worker.process.take_output(task_is_over);
  if (text.empty()) return;
  if (worker.queue.empty()) {
    options_.log(text);
  } else {
    source_->on_output(worker.queue.front().id, text);
  }
}

void ProcessPool::forward_log(Worker& worker, bool with_partial_line) const {
  if (const std::string text = worker.process.take_log(with_partial_line); !text.empty()) options_.log(text);
}

void ProcessPool::enforce_time_limit(Worker& worker) const {
  if (worker.is_leaving || (worker.queue.empty() && source_ != nullptr)) return;
  const WorkerStatus& status = worker.process.status();
  const double now = steady_seconds();
  if (worker.is_running_a_task()) {
    const double own = status.timeout;
    const bool is_own = own > 0 && (options_.timeout == 0 || own <= options_.timeout);
    const double limit = is_own ? own : options_.timeout;
    const double seconds = now - status.begun_at;
    if (limit == 0 || seconds < limit + worker.suspended) return;
    worker.overdue = {
        worker.queue.front().id,
        {Loss::Cause::timeout, fmt::format("timed out after {} s", limit), SIGKILL, is_own, seconds}};
  } else if (options_.timeout == 0 ||
             now - worker.last_heard < std::max(options_.timeout, least_seconds_to_start)) {
    return;
  }
  worker.is_leaving = true;
  worker.last_heard = now;
  worker.process.kill();
}

void ProcessPool::handle_exit(std::unique_ptr<Worker>& slot) {
  std::unique_ptr<Worker> worker = std::move(slot);
  const WorkerStatus& status = worker->process.status();
  Loss loss = worker->process.reap(steady_seconds() + seconds_to_die);
  loss.seconds = steady_seconds() - status.begun_at;
  forward_log(*worker, true);
  forward_output(*worker, true);
  log_detail("a worker {}", loss.what);
  // A scheduler signals each process of a job, and may reach this one last.
  if ((loss.signal == SIGTERM || loss.signal == SIGINT) && !cancelled_) poll(nullptr, 0, 250);
  if (stopping_ || cancelled_) return;

  const bool may_be_inherited = worker->replies > 0 && loss.cause == Loss::Cause::crash;
  const bool has_begun = worker->is_running_a_task();
  if (source_ != nullptr && may_be_inherited && !worker->is_leaving && !has_begun)
    source_->on_stray_crash(loss);
  if (source_ != nullptr && worker->queue.empty()) return;

  if (worker->overdue) {
    // It may have replied just as it was killed, and gone on to another task.
    if (worker->overdue->first != worker->queue.front().id) return requeue_tasks(*worker);
    loss = worker->overdue->second;
  } else if (!has_begun) {
    last_failed_start_ = worker->is_leaving ? "hung" : loss.what;
    if (++failed_starts_ < most_failed_starts || source_ == nullptr) return requeue_tasks(*worker);
    loss = {Loss::Cause::no_start, last_failed_start_};
  }
  Task task = std::move(worker->queue.front());
  worker->queue.pop_front();
  requeue_tasks(*worker);
  if (!may_be_inherited || loss.cause != Loss::Cause::crash) return source_->on_loss(task.id, loss, status);

  source_->on_retry(task.id, loss, status);
  worker.reset();
  start_worker(slot);
  slot ? assign(*slot, std::move(task)) : waiting_.push_front(std::move(task));
}

void ProcessPool::announce_wait() {
  const Worker* earliest = nullptr;
  for (const auto& worker : workers_) {
    if (!worker || worker->queue.empty()) continue;
    if (earliest == nullptr || worker->queue.front().id < earliest->queue.front().id) earliest = worker.get();
  }
  if (earliest != nullptr) source_->on_wait(earliest->queue.front().id, earliest->process.status());
}

bool ProcessPool::workers_are_idle() const {
  return std::ranges::all_of(workers_, [](const auto& worker) { return !worker || worker->queue.empty(); });
}

void ProcessPool::kill_busy_workers() {
  stopping_ = true;
  for (const auto& worker : workers_) {
    if (!worker) continue;
    if (worker->queue.empty()) {
      forward_log(*worker, true);
      continue;
    }
    worker->process.kill();
    worker->is_leaving = true;
    worker->last_heard = steady_seconds();
  }
  // Replies may still be in the pipes.
  while (!workers_are_idle()) wait();
}

}  // namespace clpipe::core
