#include <cstdio>
#include <new>
#include <string_view>

#include "base/interruption.hpp"
#include "batch/worker_link.hpp"
#include "command.hpp"

namespace clpipe::core {
namespace {

/// `clpipe worker KIND ...` is how a WorkerPool starts its processes.
ExitStatus dispatch(int count, const char* const* words) {
  survive_failed_writes();
  if (count > 2 && std::string_view(words[1]) == "worker") {
    for (const RegisteredCommand& command : registered_commands()) {
      if (command.info.worker == nullptr || std::string_view(words[2]) != command.info.name) continue;
      WorkerLink link({words + 3, words + count});
      command.info.worker(link);
      return ExitStatus::success;
    }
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
  return static_cast<int>(clpipe::core::ExitStatus::broke);
}
