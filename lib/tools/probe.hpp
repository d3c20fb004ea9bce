#pragma once

#include <cstddef>
#include <string>

#include "process/parent_connection.hpp"
#include "report/console.hpp"
#include "report/report_files.hpp"
#include "result/verdict.hpp"
#include "tools/bare_source.hpp"

namespace clpipe::core {

struct ProbeOptions {
  /// Each file is a program of its own.
  BareSource source;
  std::string device;
  std::optional<Backend> backend;
  size_t size = 1024;
  size_t jobs = 1;
  /// Seconds for the four launches of a kernel.
  double timeout = 10;
  bool no_cache = false;
};

/// All of `clpipe probe`. The reports are JSON or CSV.
ExitStatus run_probe(const ProbeOptions& options, ReportFiles& reports, Console& console);

/// The worker function of `clpipe probe`.
[[noreturn]] void serve_probes(ParentConnection& parent);

}  // namespace clpipe::core
