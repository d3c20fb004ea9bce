#include "batch/worker_pool.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <deque>
#include <filesystem>
#include <thread>

#include "base/interruption.hpp"
#include "base/text.hpp"
#include "report/log.hpp"
#include "result/wire.hpp"

namespace clpipe::core {
namespace {

constexpr int tick_milliseconds = 20;
constexpr size_t deepest_queue = 512;
/// With several workers, each is sent about this much work ahead, so that they finish together.
constexpr double seconds_queued = 0.004;
/// Between two looks at busy workers. The replies of this time must fit in a pipe.
constexpr double longest_pause = 0.004;
constexpr size_t most_false_starts = 3;
/// A driver may take this long to start, whatever the time limit of a task.
constexpr double least_seconds_to_start = 60;
/// A worker that is stuck in a driver may never die, and is then left behind.
constexpr double seconds_to_die = 5;

}  // namespace

struct WorkerPool::Worker {
  explicit Worker(const std::string& kind) : process(kind) {}

  bool is_running_a_task() const { return !queue.empty() && process.activity().tasks_begun == replies + 1; }

  WorkerProcess process;
  /// Sent, and not answered.
  std::deque<size_t> queue;
  std::optional<size_t> setup_key;
  uint64_t replies = 0;
  double last_heard = steady_seconds();
  /// Seconds that do not count against the task at hand.
  double excused = 0;
  /// It has retired or been killed, and gets no more tasks.
  bool is_leaving = false;
  /// The task that it was killed for, and why.
  std::optional<std::pair<size_t, Loss>> overdue;
  /// Half-written files that the task at hand may leave.
  std::vector<std::string> hidden_files;
};

WorkerPool::WorkerPool(Options options, Terminal& terminal)
    : options_(std::move(options)),
      terminal_(terminal),
      workers_(options_.jobs),
      most_workers_(options_.jobs) {
  survive_failed_writes();
  hire(workers_.front());
}

WorkerPool::~WorkerPool() {
  // A GPU's driver takes long to tear down, and nothing depends on it. Otherwise the wait is a moment, and
  // puts the workers' time and memory on this process's account, where `time` looks for them.
  const bool has_gpu = std::ranges::any_of(devices_, &DeviceInfo::is_gpu);
  const double deadline = workers_are_idle() && !has_gpu ? steady_seconds() + seconds_to_die : 0;
  for (const auto& worker : workers_) {
    if (worker) worker->process.reap(deadline);
  }
}

const std::vector<DeviceInfo>& WorkerPool::devices() {
  while (devices_.empty() && !no_devices_) {
    if (is_interrupted()) fail_run({}, "the run was interrupted");
    if (!workers_.front()) hire(workers_.front());
    wait();
  }
  if (devices_.empty()) throw Error(Fault::run, no_devices_.value_or(Diagnostic()));
  return devices_;
}

void WorkerPool::run(Tasks& tasks) {
  tasks_ = &tasks;
  unanswered_ = tasks.count();
  while (unanswered_ > 0 && tasks.wants_more() && !is_interrupted()) {
    deal();
    tick();
    wait();
  }
  stop();
  tasks_ = nullptr;
}

/// The place stays empty if the system has no room for another worker, and those that there are can go on.
void WorkerPool::hire(std::unique_ptr<Worker>& place) {
  const size_t living = workers_.size() - std::ranges::count(workers_, std::unique_ptr<Worker>());
  if (living >= most_workers_) return;
  try {
    place = std::make_unique<Worker>(options_.kind);
  } catch (const Error& error) {
    if (living == 0) throw;
    most_workers_ = living;
    terminal_.err(fmt::format("{}; going on with {}\n", error.what(), counted(living, "worker")),
                  Ink::caution);
  }
}

void WorkerPool::deal() {
  const auto next = [&] { return returned_.empty() ? next_task_ : *returned_.begin(); };
  for (std::unique_ptr<Worker>& worker : workers_) {
    if (!worker && next() < tasks_->count()) hire(worker);
    if (!worker || worker->is_leaving) continue;
    const size_t depth = depth_for(*worker);
    while (next() < tasks_->count() && worker->queue.size() < depth && !worker->process.is_backed_up()) {
      const size_t task = next();
      // How long its tasks have taken says nothing about another kind.
      if (workers_.size() > 1 && !worker->queue.empty() && worker->setup_key != tasks_->setup_key(task))
        break;
      if (returned_.erase(task) == 0) ++next_task_;
      give(*worker, task);
    }
    worker->process.flush();
  }
}

size_t WorkerPool::depth_for(const Worker& worker) const {
  if (workers_.size() == 1) return deepest_queue;
  const double by_time = seconds_queued / std::max(worker.process.activity().usual_seconds.load(), 1e-6);
  const size_t fair_share = unanswered_ / (2 * workers_.size());
  return 1 + std::min({static_cast<size_t>(by_time), fair_share, worker.replies / 2, deepest_queue});
}

void WorkerPool::give(Worker& worker, size_t task) {
  const size_t key = tasks_->setup_key(task);
  if (std::exchange(worker.setup_key, key) != key) worker.process.send(FrameKind::setup, tasks_->setup(task));
  worker.process.send(FrameKind::task, tasks_->request(task));
  if (worker.queue.empty()) worker.last_heard = steady_seconds();
  worker.queue.push_back(task);
}

void WorkerPool::take_back(Worker& worker) {
  returned_.insert(worker.queue.begin(), worker.queue.end());
  worker.queue.clear();
  worker.is_leaving = true;
}

void WorkerPool::wait() {
  terminal_.flush();
  // Waking this process for each reply would cost a worker more than a tiny task does.
  double pause = longest_pause;
  for (const auto& worker : workers_) {
    if (!worker) continue;
    const auto queued = static_cast<double>(worker->queue.size());
    pause = std::min(pause, queued > 8 ? worker->process.activity().usual_seconds * queued / 4 : 0);
  }
  if (pause > longest_pause / 8) std::this_thread::sleep_for(std::chrono::duration<double>(pause));

  std::vector<pollfd> watched;
  for (const auto& worker : workers_) {
    if (worker) worker->process.watch(watched);
  }
  poll(watched.data(), watched.size(), tick_milliseconds);
  excuse_absence();
  std::span<const pollfd> answers = watched;
  for (std::unique_ptr<Worker>& worker : workers_) {
    if (!worker) continue;
    const bool lives = worker->process.receive(answers);
    answers = answers.subspan(WorkerProcess::watched_count);
    attend(*worker);
    const bool is_stuck = worker->is_leaving && steady_seconds() - worker->last_heard > seconds_to_die;
    if (lives && !is_stuck) {
      enforce_time_limit(*worker);
    } else {
      bury(worker);
    }
  }
}

/// While this process is suspended, or held up by a slow reader of its output, its workers are too.
void WorkerPool::excuse_absence() {
  constexpr double least_absence = 0.5;
  const double now = steady_seconds();
  const double absence = now - std::exchange(last_awake_, now);
  for (const auto& worker : workers_) {
    if (!worker || worker->queue.empty() || absence < least_absence) continue;
    worker->excused += std::min(absence, now - worker->last_heard);
  }
}

void WorkerPool::attend(Worker& worker) {
  terminal_.err(worker.process.take_log(false));
  while (const std::optional<ChannelFrame> frame = worker.process.next_frame()) accept(worker, *frame);
  pass_on_output(worker, false);
}

void WorkerPool::accept(Worker& worker, const ChannelFrame& frame) {
  if (frame.kind == FrameKind::devices) {
    if (devices_.empty()) devices_ = unpack<std::vector<DeviceInfo>>(frame.payload);
  } else if (frame.kind == FrameKind::no_devices) {
    auto [message, notes] = unpack<std::pair<std::string, std::vector<std::string>>>(frame.payload);
    no_devices_ = {Severity::error, {}, std::move(message), std::move(notes)};
  } else if (frame.kind == FrameKind::hidden_file) {
    std::error_code unreadable;
    std::vector<std::string>& files = worker.hidden_files;
    if (!files.empty() && !std::filesystem::exists(files.back(), unreadable)) files.pop_back();
    files.emplace_back(frame.payload);
  } else if (!worker.queue.empty()) {
    pass_on_output(worker, true);
    const size_t task = worker.queue.front();
    worker.queue.pop_front();
    worker.hidden_files.clear();
    worker.last_heard = steady_seconds();
    worker.excused = 0;
    ++worker.replies;
    --unanswered_;
    false_starts_ = 0;
    if (frame.kind == FrameKind::last_reply) take_back(worker);
    tasks_->on_reply(task, frame.payload);
  }
}

void WorkerPool::pass_on_output(Worker& worker, bool task_is_over) {
  const std::string text = worker.process.take_output(task_is_over);
  if (text.empty()) return;
  if (worker.queue.empty()) {
    terminal_.err(text);
  } else {
    tasks_->on_output(worker.queue.front(), text);
  }
}

void WorkerPool::enforce_time_limit(Worker& worker) const {
  if (worker.is_leaving || (worker.queue.empty() && tasks_ != nullptr)) return;
  const Activity& activity = worker.process.activity();
  const double now = steady_seconds();
  if (worker.is_running_a_task()) {
    const double own = activity.timeout;
    const double limit =
        own > 0 && (options_.timeout == 0 || own < options_.timeout) ? own : options_.timeout;
    if (limit == 0 || now - activity.begun_at < limit + worker.excused) return;
    worker.overdue = {worker.queue.front(), timeout_loss(activity, limit)};
  } else if (options_.timeout == 0 ||
             now - worker.last_heard < std::max(options_.timeout, least_seconds_to_start)) {
    return;
  }
  worker.is_leaving = true;
  worker.last_heard = now;
  worker.process.kill();
}

void WorkerPool::bury(std::unique_ptr<Worker>& place) {
  std::unique_ptr<Worker> worker = std::move(place);
  const std::optional<int> status = worker->process.reap(steady_seconds() + seconds_to_die);
  terminal_.err(worker->process.take_log(true));
  pass_on_output(*worker, true);
  for (const std::string& file : worker->hidden_files) unlink(file.c_str());
  log_detail(fmt::format("a worker {}", how_it_ended(status)));
  // A scheduler signals each process of a job, and may reach this one last.
  if (status && WIFSIGNALED(*status) && (WTERMSIG(*status) == SIGTERM || WTERMSIG(*status) == SIGINT)) {
    poll(nullptr, 0, is_interrupted() ? 0 : 250);
  }
  if (stopping_ || is_interrupted()) return;
  if (worker->replies > 0 && !worker->is_leaving && !worker->is_running_a_task() && may_be_inherited(status))
    tasks_->on_stray_crash(how_it_ended(status));
  if (worker->queue.empty() && tasks_ != nullptr) return;

  std::optional<Loss> loss;
  if (worker->overdue) {
    if (worker->overdue->first == worker->queue.front()) loss = worker->overdue->second;
  } else if (worker->is_running_a_task()) {
    loss = crash_loss(worker->process.activity(), status);
  } else if (++false_starts_ >= most_false_starts) {
    const std::string ending = worker->is_leaving ? "hung" : how_it_ended(status);
    no_devices_ = {Severity::error,
                   {},
                   fmt::format("a worker {} while starting OpenCL", ending),
                   {"`clinfo` shows whether the driver works"}};
    if (tasks_ != nullptr) loss = {.message = Message::from(*no_devices_)};
  }
  const size_t task = loss ? worker->queue.front() : 0;
  if (loss) worker->queue.pop_front();
  take_back(*worker);
  if (!loss) return;
  if (!loss->timed_out && worker->replies > 0 && may_be_inherited(status)) {
    tasks_->on_retry(task, *loss);
    worker.reset();
    hire(place);
    place ? give(*place, task) : void(returned_.insert(task));
  } else {
    --unanswered_;
    tasks_->on_loss(task, *loss);
  }
}

void WorkerPool::tick() {
  const Worker* earliest = nullptr;
  for (const auto& worker : workers_) {
    if (!worker || worker->queue.empty()) continue;
    if (earliest == nullptr || worker->queue.front() < earliest->queue.front()) earliest = worker.get();
  }
  if (earliest != nullptr) tasks_->on_tick(earliest->queue.front(), earliest->process.activity());
}

bool WorkerPool::workers_are_idle() const {
  return std::ranges::all_of(workers_, [](const auto& worker) { return !worker || worker->queue.empty(); });
}

void WorkerPool::stop() {
  stopping_ = true;
  for (const auto& worker : workers_) {
    if (!worker) continue;
    worker->process.kill();
    if (worker->queue.empty()) terminal_.err(worker->process.take_log(true));
  }
  // Replies may still be in the pipes, and half-written files on the disk.
  const double deadline = steady_seconds() + seconds_to_die;
  while (!workers_are_idle() && steady_seconds() < deadline) wait();
}

}  // namespace clpipe::core
