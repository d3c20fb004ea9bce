#include "reference/python_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "base/diagnostic.hpp"
#include "base/log.hpp"

namespace clpipe::core {
namespace {

/// Where server.py finds its socket.
constexpr int server_descriptor = 3;
constexpr size_t output_chunk = 65536;

[[noreturn]] void cannot_start(const std::string& program, int error) {
  fail_run({}, fmt::format("cannot start '{}': {}", program, std::generic_category().message(error)),
           {"CLPIPE_PYTHON names the interpreter for 'python' data"});
}

/// A pipe's end for reading and its end for writing, or a pair of sockets.
std::pair<Descriptor, Descriptor> open_ends(bool are_sockets) {
  std::array<int, 2> ends{};
  if ((are_sockets ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                   : pipe2(ends.data(), O_CLOEXEC)) != 0)
    cannot_start(python_program(), errno);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// Starts a program in process group `group`, or in a new one if that is 0. `descriptors` become its 0, 1, 2
/// and so on, and -1 stands for /dev/null.
pid_t spawn_in_group(std::vector<std::string> words, pid_t group, const std::vector<int>& descriptors) {
  std::vector<char*> arguments(words.size() + 1);
  for (size_t k = 0; k < words.size(); ++k) arguments[k] = words[k].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < std::ssize(descriptors); ++number) {
    descriptors[number] < 0 ? posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0)
                            : posix_spawn_file_actions_adddup2(&actions, descriptors[number], number);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawnattr_setpgroup(&attributes, group);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_start(words[0], error);
  return child;
}

}  // namespace

std::string python_program() {
  const char* chosen = std::getenv("CLPIPE_PYTHON");
  return chosen != nullptr && *chosen != '\0' ? chosen : "python3";
}

PythonProcess::PythonProcess() {
  // A worker that overruns gets SIGKILL, so it cannot clean up after a reference itself.
  auto [watched, lifeline] = open_ends(false);
  lifeline_ = std::move(lifeline);
  auto [output, printed] = open_ends(false);
  output_pipe_ = std::move(output);
  fcntl(output_pipe_.get(), F_SETFL, O_NONBLOCK);
  auto [own_socket, its_socket] = open_ends(true);
  socket_ = std::move(own_socket);
  // With the usual buffer, the two processes would wake each other five thousand times for a GiB.
  constexpr int buffer_bytes = 4 << 20;
  for (const int end : {socket_.get(), its_socket.get()})
    setsockopt(end, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);

  watchdog_ = spawn_in_group({"/bin/sh", "-c", "read line; kill -s KILL 0"}, 0, {watched.get(), -1, -1});
  try {
    interpreter_ = spawn_in_group(
        {python_program(), "-u", "-c", std::string(python_server_source), std::to_string(server_descriptor)},
        watchdog_, {-1, printed.get(), printed.get(), its_socket.get()});
  } catch (...) {
    stop();
    throw;
  }
  log_detail("started {} as process {}", python_program(), interpreter_);
}

void PythonProcess::stop() {
  kill(-watchdog_, SIGKILL);
  // A reference may have moved its interpreter to another group.
  if (interpreter_ > 0) kill(interpreter_, SIGKILL);
  for (const pid_t child : {interpreter_, watchdog_}) {
    while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
}

bool PythonProcess::is_alive() {
  if (interpreter_ == 0) return false;
  int status = 0;
  const pid_t ended = waitpid(interpreter_, &status, WNOHANG);
  if (ended == 0) return true;
  interpreter_ = 0;
  // Waiting fails in a program that ignores SIGCHLD, and then the status is lost.
  if (ended < 0) return false;
  if (WIFSIGNALED(status)) {
    const char* name = sigabbrev_np(WTERMSIG(status));
    ending_ = fmt::format("was ended by SIG{}", name != nullptr ? name : std::to_string(WTERMSIG(status)));
  } else {
    ending_ = fmt::format("exited with status {}", WEXITSTATUS(status));
  }
  return false;
}

void PythonProcess::send(std::span<const std::byte> bytes, const Listener& listener) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) report_end(listener);
    if (sent > 0) bytes = bytes.subspan(sent);
    if (!bytes.empty()) wait_for(POLLOUT, listener);
  }
}

void PythonProcess::receive(std::span<std::byte> bytes, const Listener& listener) {
  while (!bytes.empty()) {
    const ssize_t got = recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) report_end(listener);
    if (got > 0) bytes = bytes.subspan(got);
    if (!bytes.empty()) wait_for(POLLIN, listener);
  }
}

void PythonProcess::wait_for(short events, const Listener& listener) {
  constexpr int milliseconds = 20;
  std::array<pollfd, 2> watched = {{{socket_.get(), events, 0}, {output_pipe_.get(), POLLIN, 0}}};
  poll(watched.data(), watched.size(), milliseconds);
  if (watched[1].revents != 0) read_output(listener);
  listener.on_wait();
  // A process that it has forked may keep the socket open after it has died.
  if (watched[0].revents == 0 && !is_alive()) report_end(listener);
}

/// Returns whether the pipe may hold more.
bool PythonProcess::read_output(const Listener& listener) {
  if (output_pipe_.get() < 0) return false;
  std::array<char, output_chunk> chunk;
  const ssize_t got = read(output_pipe_.get(), chunk.data(), chunk.size());
  if (got == 0) output_pipe_ = Descriptor();
  if (got <= 0) return false;
  partial_line_.append(chunk.data(), got);
  size_t start = 0;
  for (size_t end = 0; (end = partial_line_.find('\n', start)) != std::string::npos; start = end + 1)
    listener.on_line(std::string_view(partial_line_).substr(start, end - start));
  partial_line_.erase(0, start);
  if (partial_line_.size() > output_chunk) listener.on_line(std::exchange(partial_line_, {}));
  return std::cmp_equal(got, chunk.size());
}

void PythonProcess::flush_output(const Listener& listener) {
  while (read_output(listener)) listener.on_wait();
  if (!partial_line_.empty()) listener.on_line(std::exchange(partial_line_, {}));
}

void PythonProcess::report_end(const Listener& listener) {
  // The socket closes a moment before the exit status is there.
  const Stopwatch waited;
  while (is_alive() && waited.seconds() < 2) poll(nullptr, 0, 1);
  flush_output(listener);
  throw Ended(interpreter_ == 0 ? ending_ : "closed its connection");
}

}  // namespace clpipe::core
