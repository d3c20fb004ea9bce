#include "batch/worker_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "base/diagnostic.hpp"
#include "report/log.hpp"

namespace clpipe::core {
namespace {

constexpr size_t pipe_capacity = 65536;

[[noreturn]] void cannot_start_worker(int error) {
  fail_run({}, fmt::format("cannot start a worker: {}", std::generic_category().message(error)));
}

/// Returns the worker's end. Both ends lie above the numbers that the worker's ends are moved to.
Descriptor open_pipe(Descriptor& parent_end, bool parent_reads) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) cannot_start_worker(errno);
  const std::array low = {Descriptor(ends[parent_reads ? 0 : 1]), Descriptor(ends[parent_reads ? 1 : 0])};
  const auto raised = [](const Descriptor& end) {
    const int number = fcntl(end.get(), F_DUPFD_CLOEXEC, worker_reply_descriptor + 1);
    if (number < 0) cannot_start_worker(errno);
    return Descriptor(number);
  };
  parent_end = raised(low[0]);
  fcntl(parent_end.get(), F_SETFL, O_NONBLOCK);
  return raised(low[1]);
}

/// Whether there was anything.
bool read_more(const Descriptor& pipe, std::string& text) {
  const size_t before = text.size();
  read_some(pipe.get(), text);
  return text.size() > before;
}

std::string take_front(std::string& text, size_t size, bool end_the_line) {
  std::string taken = text.substr(0, size);
  text.erase(0, size);
  if (end_the_line && !taken.empty() && !taken.ends_with('\n')) taken += '\n';
  return taken;
}

/// A line with no end in sight is taken too, but for what may be the start of a mark.
std::string take_lines(std::string& text, size_t among) {
  const std::string_view part = std::string_view(text).substr(0, among);
  const size_t whole = part.rfind('\n') + 1;
  const bool endless = part.size() - whole > pipe_capacity;
  return take_front(text, endless ? part.size() - end_of_task_output.size() : whole, false);
}

}  // namespace

WorkerProcess::WorkerProcess(const std::string& kind) {
  const std::array ends = {std::pair(open_pipe(request_pipe_, false), worker_request_descriptor),
                           std::pair(open_pipe(reply_pipe_, true), worker_reply_descriptor),
                           std::pair(open_pipe(output_pipe_, true), STDOUT_FILENO),
                           std::pair(open_pipe(log_pipe_, true), STDERR_FILENO)};
  std::array<std::string, 6> words = {"clpipe",
                                      "worker",
                                      kind,
                                      std::to_string(getpid()),
                                      std::to_string(activity_.id()),
                                      logging_is_verbose() ? "verbose" : "plain"};
  std::array<char*, 7> arguments{};
  for (size_t k = 0; k < words.size(); ++k) arguments[k] = words[k].data();

  // With SIGCHLD ignored, as a caller may leave it, there would be no status to wait for.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [end, number] : ends) posix_spawn_file_actions_adddup2(&actions, end.get(), number);
  // This name holds even if the executable is replaced during a long run.
  const int error = posix_spawn(&pid_, "/proc/self/exe", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_start_worker(error);
  log_detail(fmt::format("started worker {}", pid_));
}

WorkerProcess::~WorkerProcess() { reap(0); }

void WorkerProcess::flush() {
  if (outgoing_.empty()) return;
  const ssize_t written = write(request_pipe_.get(), outgoing_.data(), outgoing_.size());
  if (written > 0) outgoing_.erase(0, written);
  if (written < 0 && errno == EPIPE) outgoing_.clear();
}

bool WorkerProcess::is_backed_up() const { return outgoing_.size() > pipe_capacity; }

void WorkerProcess::watch(std::vector<pollfd>& watched) const {
  watched.push_back({reply_pipe_.get(), POLLIN, 0});
  watched.push_back({output_pipe_.get(), POLLIN, 0});
  watched.push_back({log_pipe_.get(), POLLIN, 0});
  watched.push_back({outgoing_.empty() ? -1 : request_pipe_.get(), POLLOUT, 0});
}

bool WorkerProcess::receive(std::span<const pollfd> watched) {
  if (watched[1].revents != 0 && !read_some(output_pipe_.get(), output_)) output_pipe_ = Descriptor();
  if (watched[2].revents != 0 && !read_some(log_pipe_.get(), log_)) log_pipe_ = Descriptor();
  if (watched[3].revents != 0) flush();
  return watched[0].revents == 0 || replies_.fill(reply_pipe_.get());
}

std::string WorkerProcess::take_output(bool task_is_over) {
  size_t mark = output_.find(end_of_task_output);
  if (!task_is_over) return take_lines(output_, mark);
  while (mark == std::string::npos && read_more(output_pipe_, output_))
    mark = output_.find(end_of_task_output);
  std::string taken = take_front(output_, mark, true);
  output_.erase(0, end_of_task_output.size());
  return taken;
}

std::string WorkerProcess::take_log(bool worker_has_ended) {
  if (!worker_has_ended) return take_lines(log_, std::string::npos);
  read_more(log_pipe_, log_);
  return take_front(log_, std::string::npos, true);
}

void WorkerProcess::kill() const {
  if (pid_ > 0) ::kill(pid_, SIGKILL);
}

std::optional<int> WorkerProcess::reap(double deadline) {
  constexpr useconds_t pause = 100;
  kill();
  for (int status = 0; pid_ > 0; usleep(pause)) {
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      pid_ = 0;
      return status;
    }
    if (steady_seconds() >= deadline) break;
  }
  return std::nullopt;
}

}  // namespace clpipe::core
