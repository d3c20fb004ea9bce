#include "execute/output_capture.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <mutex>
#include <system_error>

#include "base/descriptor.hpp"
#include "base/diagnostic.hpp"

namespace clpipe::core {

std::string capture_output(FunctionRef<void()> action) {
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  static_cast<void>(std::fflush(stdout));
  const Descriptor original(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  const Descriptor held(memfd_create("kernel output", MFD_CLOEXEC));
  // Work-groups on several threads may print at once, and only appending keeps them from overwriting each
  // other.
  if (original.get() < 0 || held.get() < 0 || fcntl(held.get(), F_SETFL, O_APPEND) != 0 ||
      dup2(held.get(), STDOUT_FILENO) < 0)
    fail_run({}, "cannot capture what kernels print: " + std::generic_category().message(errno));

  const auto finish = [&] {
    static_cast<void>(std::fflush(stdout));
    dup2(original.get(), STDOUT_FILENO);
    std::string text(std::max<off_t>(lseek(held.get(), 0, SEEK_END), 0), '\0');
    text.resize(std::max<ssize_t>(pread(held.get(), text.data(), text.size(), 0), 0));
    static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
    static_cast<void>(std::fflush(stdout));
    return text;
  };
  try {
    action();
  } catch (...) {
    finish();
    throw;
  }
  return finish();
}

}  // namespace clpipe::core
