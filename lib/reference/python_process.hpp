#pragma once

#include <sys/types.h>

#include <cstddef>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"

namespace clpipe::core {

/// The text of server.py, which the build embeds.
extern const std::string_view python_server_source;

/// `CLPIPE_PYTHON`, or `python3`.
std::string python_program();

/// A Python interpreter that runs server.py, with a socket to it. It and every process that it starts are
/// killed when this is destroyed, or when this process ends in any way.
class PythonProcess {
 public:
  /// Hears from the calls below while they wait.
  struct Listener {
    /// Takes each line that Python prints, without its end.
    std::function<void(std::string_view)> on_line;
    /// Is called many times a second, and may throw.
    std::function<void()> on_wait;
  };
  /// Thrown when the interpreter has gone.
  struct Ended : std::exception {
    explicit Ended(std::string words) : how(std::move(words)) {}
    /// `exited with status 1`, or `was ended by SIGSEGV`.
    std::string how;
  };

  /// Failing to start it is a run error.
  PythonProcess();
  PythonProcess(const PythonProcess&) = delete;
  PythonProcess& operator=(const PythonProcess&) = delete;
  ~PythonProcess() { stop(); }

  bool is_alive();
  void send(std::span<const std::byte> bytes, const Listener& listener);
  void receive(std::span<std::byte> bytes, const Listener& listener);
  /// Gives the listener all that has been printed so far, even a line that has no end.
  void flush_output(const Listener& listener);

 private:
  void stop();
  void wait_for(short events, const Listener& listener);
  bool read_output(const Listener& listener);
  [[noreturn]] void report_end(const Listener& listener);

  /// A shell that leads the interpreter's process group, and kills the group when `lifeline_` is closed.
  pid_t watchdog_ = 0;
  Descriptor lifeline_;
  /// 0 once it has ended, and then `ending_` says how.
  pid_t interpreter_ = 0;
  std::string ending_ = "ended";
  Descriptor socket_;
  Descriptor output_pipe_;
  std::string partial_line_;
};

}  // namespace clpipe::core
