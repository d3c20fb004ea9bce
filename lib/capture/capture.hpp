#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clpipe/exit_status.hpp"
#include "report/console.hpp"

namespace clpipe::core {

struct CaptureOptions {
  /// The program and its arguments.
  std::vector<std::string> command;
  std::string folder;
  /// The kernels whose launches are kept, or none for all; and which of those launches, counted from 1.
  std::vector<std::string> kernels;
  uint64_t first = 1;
  uint64_t last = UINT64_MAX;
  uint64_t byte_limit = uint64_t{1} << 30;
  /// The relative error that checks of reals allow, and seconds for the program. Each is 0 if it is not
  /// given.
  double tolerance = 0;
  double timeout = 0;
  bool refuses_binaries = false;
  /// For the replays. By default it is the program's own.
  std::string device;
};

/// All of `clpipe capture`: runs the program, writes what it did as a pipeline, and replays that to check it.
ExitStatus run_capture(const CaptureOptions& options, Console& console);

}  // namespace clpipe::core
