#include "base/interruption.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace clpipe::core {
namespace {

std::atomic<bool> interruption_seen = false;

void note_interruption(int /*signal*/) { interruption_seen = true; }

}  // namespace

void catch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    // `nohup` asks for SIGHUP to be ignored. A shell ignores SIGINT in its background jobs unasked.
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = note_interruption;
    sigaction(signal, &action, nullptr);
  }
}

bool is_interrupted() { return interruption_seen; }

void survive_failed_writes() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
}

}  // namespace clpipe::core
