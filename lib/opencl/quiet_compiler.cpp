#include "opencl/quiet_compiler.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>

namespace clpipe::core {
namespace {

std::mutex& stderr_turn() {
  static std::mutex turn;
  return turn;
}

bool is_compiler_tally(std::string_view line) {
  return line.front() >= '0' && line.front() <= '9' && line.ends_with(" generated.\n");
}

}  // namespace

QuietCompiler::QuietCompiler()
    : turn_(stderr_turn()),
      original_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
      held_(original_ < 0 ? -1 : memfd_create("compiler stderr", MFD_CLOEXEC)) {
  if (held_ >= 0) dup2(held_, STDERR_FILENO);
}

QuietCompiler::~QuietCompiler() {
  if (held_ >= 0) {
    dup2(original_, STDERR_FILENO);
    std::string text(std::max<off_t>(lseek(held_, 0, SEEK_END), 0), '\0');
    text.resize(std::max<ssize_t>(pread(held_, text.data(), text.size(), 0), 0));
    close(held_);
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      if (!is_compiler_tally(line)) static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
      rest.remove_prefix(line.size());
    }
  }
  if (original_ >= 0) close(original_);
}

}  // namespace clpipe::core
