#include "process/parent_connection.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <sys/prctl.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "base/log.hpp"

namespace clpipe::core {
namespace {

void write_to_parent(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) _exit(1);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void send_to_parent(FrameKind kind, std::string_view payload) {
  static std::mutex mutex;
  std::string bytes;
  append_frame(bytes, kind, payload);
  const std::lock_guard lock(mutex);
  write_to_parent(worker_reply_descriptor, bytes);
}

/// Returns the id of the SharedStatus.
int tie_to_parent(const std::vector<std::string>& words) {
  if (words.size() != 4 || words[0] != CLPIPE_VERSION)
    fail_input({}, "'worker' is for the use of clpipe " CLPIPE_VERSION " and its library alone");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent may have died before that took hold.
  if (std::to_string(getppid()) != words[1]) _exit(1);
  prctl(PR_SET_NAME, "clpipe");
  // Drivers start linkers, which must not keep the channel open.
  for (const int each : {worker_request_descriptor, worker_reply_descriptor})
    fcntl(each, F_SETFD, FD_CLOEXEC);
  static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ));
  if (words[3] == "verbose") start_logging();
  return std::stoi(words[2]);
}

/// The next case wants buffers much like the last one's. Giving their pages back in between, only to fault
/// them in again, would take a third of a short case.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

}  // namespace

ParentConnection::ParentConnection(const std::vector<std::string>& words) : status_(tie_to_parent(words)) {
  keep_freed_memory();
  AtomicFile::announce_to(getppid(), [](const std::filesystem::path& hidden) {
    send_to_parent(FrameKind::hidden_file, hidden.native());
  });
}

void ParentConnection::greet(std::string_view bytes) { send_to_parent(FrameKind::greeting, bytes); }

ParentConnection::Request ParentConnection::next() {
  bool setup_is_new = false;
  while (true) {
    while (const std::optional<ChannelFrame> frame = requests_.next()) {
      if (frame->kind == FrameKind::task) return {frame->payload, setup_, setup_is_new};
      setup_ = frame->payload;
      setup_is_new = true;
    }
    if (!requests_.fill(worker_request_descriptor)) _exit(0);
  }
}

void ParentConnection::begin() {
  if (std::exchange(begun_, true)) return;
  status_->timeout.store(0, std::memory_order_relaxed);
  status_->begun_at.store(steady_seconds(), std::memory_order_relaxed);
  ++status_->tasks_begun;
}

void ParentConnection::reply_and_exit(std::string_view bytes) {
  finish_task(FrameKind::last_reply, bytes);
  _exit(0);
}

void ParentConnection::finish_task(FrameKind kind, std::string_view bytes) {
  begin();
  begun_ = false;
  const double seconds = steady_seconds() - status_->begun_at;
  const double usual = status_->usual_seconds;
  status_->usual_seconds.store(seconds > usual ? seconds : (seconds + usual) / 2, std::memory_order_relaxed);
  static_cast<void>(std::fflush(stdout));
  write_to_parent(STDOUT_FILENO, end_of_task_output);
  send_to_parent(kind, bytes);
}

}  // namespace clpipe::core
