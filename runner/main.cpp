#include <array>
#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <string_view>
#include <utility>

#include "base/interruption.hpp"
#include "command.hpp"
#include "process/worker_program.hpp"
#include "suite/case_worker.hpp"
#include "tools/bench.hpp"
#include "tools/probe.hpp"
#include "tune/tune_worker.hpp"

namespace clpipe::core {
namespace {

/// The main loop of each kind of worker. A ProcessPool starts one as `clpipe worker KIND ...`.
constexpr std::array worker_kinds = {std::pair("run", &serve_runs), std::pair("bench", &serve_bench),
                                     std::pair("tune", &serve_tune), std::pair("probe", &serve_probes)};

ExitStatus dispatch(int count, const char* const* words) {
  survive_failed_writes();
  // With SIGCHLD ignored, as a caller may leave it, a worker's exit status would be lost.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  // This name holds even if the executable is replaced during a long run.
  set_worker_program("/proc/self/exe");
  for (const auto& [kind, serve] : worker_kinds) {
    if (count < 3 || std::string_view(words[1]) != "worker" || std::string_view(words[2]) != kind) continue;
    ParentConnection parent({words + 3, words + count});
    serve(parent);
  }
  return run_command_line(count, words);
}

}  // namespace
}  // namespace clpipe::core

int main(int count, char** words) {
  try {
    return static_cast<int>(clpipe::core::dispatch(count, words));
  } catch (const std::bad_alloc&) {
    static_cast<void>(std::fputs("error: out of memory\n", stderr));
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "error: %s\n", error.what()));
  }
  return static_cast<int>(clpipe::ExitStatus::broke);
}
