#include "base/interruption.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <initializer_list>

namespace clpipe::core {
namespace {

std::atomic<bool> interruption_seen = false;

std::atomic<void (*)()> after_interruption = nullptr;

void note_interruption(int /*signal*/) {
  interruption_seen = true;
  if (void (*then)() = after_interruption) then();
}

}  // namespace

void catch_interruptions(void (*then)()) {
  after_interruption = then;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    // `nohup` asks for SIGHUP to be ignored. A shell ignores SIGINT in its background jobs unasked.
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = note_interruption;
    sigaction(signal, &action, nullptr);
  }
}

const std::atomic<bool>& interruption_flag() { return interruption_seen; }

std::error_code write_to_stream(int descriptor, std::span<const std::byte> bytes) {
  static std::atomic<int> patience_milliseconds = 1000;
  while (!bytes.empty()) {
    pollfd room{descriptor, POLLOUT, 0};
    const int ready = poll(&room, 1, patience_milliseconds);
    if (ready == 0 && interruption_seen) {
      patience_milliseconds = 0;
      return std::make_error_code(std::errc::interrupted);
    }
    if (ready == 0 || (ready < 0 && errno == EINTR)) continue;
    // More than this might not fit, and would block.
    const ssize_t written = write(descriptor, bytes.data(), std::min<size_t>(bytes.size(), PIPE_BUF));
    if (written < 0 && errno != EINTR && errno != EAGAIN) return {errno, std::generic_category()};
    if (written > 0) bytes = bytes.subspan(written);
  }
  return {};
}

void survive_failed_writes() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
}

}  // namespace clpipe::core
