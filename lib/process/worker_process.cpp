#include "process/worker_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "base/clock.hpp"
#include "base/diagnostic.hpp"
#include "base/log.hpp"
#include "process/worker_program.hpp"

namespace clpipe::core {
namespace {

constexpr size_t pipe_capacity = 65536;

[[noreturn]] void cannot_start_worker(int error) {
  fail_run({}, fmt::format("cannot start a worker: {}", std::generic_category().message(error)));
}

/// Returns the worker's end. Both ends lie above the numbers that the worker's ends are moved to. What the
/// parent writes to is a socket, since only that can be written with no risk of SIGPIPE.
Descriptor open_pipe(Descriptor& parent_end, bool parent_reads) {
  std::array<int, 2> ends{};
  if ((parent_reads ? pipe2(ends.data(), O_CLOEXEC)
                    : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())) != 0)
    cannot_start_worker(errno);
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

Loss loss_from(int wait_status) {
  if (!WIFSIGNALED(wait_status))
    return {.what = fmt::format("exited with status {}", WEXITSTATUS(wait_status))};
  constexpr std::array faults = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
  const int signal = WTERMSIG(wait_status);
  const bool is_fault = std::ranges::count(faults, signal) > 0;
  const char* name = sigabbrev_np(signal);
  return {is_fault ? Loss::Cause::crash : Loss::Cause::killed,
          fmt::format("{} SIG{}", is_fault ? "crashed with" : "was killed by",
                      name != nullptr ? name : std::to_string(signal)),
          signal};
}

/// A very long line is taken before it ends, but for its last bytes, which may start `end_of_task_output`.
std::string take_lines(std::string& text, size_t among) {
  const std::string_view part = std::string_view(text).substr(0, among);
  const size_t whole = part.rfind('\n') + 1;
  const bool endless = part.size() - whole > pipe_capacity;
  return take_front(text, endless ? part.size() - end_of_task_output.size() : whole, false);
}

}  // namespace

WorkerProcess::WorkerProcess(const std::string& kind) {
  const std::array ends = {std::pair(open_pipe(request_socket_, false), worker_request_descriptor),
                           std::pair(open_pipe(reply_pipe_, true), worker_reply_descriptor),
                           std::pair(open_pipe(output_pipe_, true), STDOUT_FILENO),
                           std::pair(open_pipe(log_pipe_, true), STDERR_FILENO)};
  std::array<std::string, 7> words = {"clpipe",
                                      "worker",
                                      kind,
                                      CLPIPE_VERSION,
                                      std::to_string(getpid()),
                                      std::to_string(status_.id()),
                                      is_logging() ? "verbose" : "plain"};
  std::array<char*, 8> arguments{};
  for (size_t k = 0; k < words.size(); ++k) arguments[k] = words[k].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [end, number] : ends) posix_spawn_file_actions_adddup2(&actions, end.get(), number);
  const std::string program = worker_program();
  const int error = posix_spawn(&pid_, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT)
    fail_run({}, fmt::format("cannot start a worker: the library needs its executable, '{}'", program));
  if (error != 0) cannot_start_worker(error);
  log_detail("started worker {}", pid_);
}

WorkerProcess::~WorkerProcess() {
  reap(0);
  try {
    if (pid_ > 0) std::thread([pid = pid_] { waitpid(pid, nullptr, 0); }).detach();
  } catch (const std::system_error&) {
    // With no thread to wait for it, the worker stays a zombie until this process ends.
    return;
  }
}

void WorkerProcess::flush() {
  if (outgoing_.empty()) return;
  const ssize_t written = ::send(request_socket_.get(), outgoing_.data(), outgoing_.size(), MSG_NOSIGNAL);
  if (written > 0) outgoing_.erase(0, written);
  if (written < 0 && errno != EAGAIN && errno != EINTR) outgoing_.clear();
}

bool WorkerProcess::is_backed_up() const { return outgoing_.size() > pipe_capacity; }

void WorkerProcess::watch(std::vector<pollfd>& watched) const {
  watched.push_back({reply_pipe_.get(), POLLIN, 0});
  watched.push_back({output_pipe_.get(), POLLIN, 0});
  watched.push_back({log_pipe_.get(), POLLIN, 0});
  watched.push_back({outgoing_.empty() ? -1 : request_socket_.get(), POLLOUT, 0});
}

bool WorkerProcess::receive(std::span<const pollfd> watched) {
  if (watched[1].revents != 0 && !read_some(output_pipe_.get(), output_)) output_pipe_ = Descriptor();
  if (watched[2].revents != 0 && !read_some(log_pipe_.get(), log_)) log_pipe_ = Descriptor();
  if (watched[3].revents != 0) flush();
  return watched[0].revents == 0 || replies_.fill(reply_pipe_.get());
}

std::string WorkerProcess::take_output(bool task_is_over) {
  size_t end = output_.find(end_of_task_output);
  if (!task_is_over) return take_lines(output_, end);
  while (end == std::string::npos && read_more(output_pipe_, output_)) end = output_.find(end_of_task_output);
  std::string taken = take_front(output_, end, true);
  output_.erase(0, end_of_task_output.size());
  return taken;
}

std::string WorkerProcess::take_log(bool worker_has_ended) {
  if (!worker_has_ended) return take_lines(log_, std::string::npos);
  read_more(log_pipe_, log_);
  return take_front(log_, std::string::npos, true);
}

void WorkerProcess::dismiss(double deadline) {
  constexpr useconds_t pause = 1000;
  request_socket_ = Descriptor();
  for (; pid_ > 0 && steady_seconds() < deadline; usleep(pause)) {
    if (waitpid(pid_, nullptr, WNOHANG) != 0) pid_ = 0;
  }
}

void WorkerProcess::kill() const {
  if (pid_ > 0) ::kill(pid_, SIGKILL);
}

Loss WorkerProcess::reap(double deadline) {
  constexpr useconds_t pause = 100;
  kill();
  for (int status = 0; pid_ > 0; usleep(pause)) {
    // This fails in a program that ignores SIGCHLD, and then the status is lost.
    const pid_t ended = waitpid(pid_, &status, WNOHANG);
    if (ended != 0) pid_ = 0;
    if (ended > 0) return loss_from(status);
    if (steady_seconds() >= deadline) break;
  }
  return {.what = "ended"};
}

}  // namespace clpipe::core
