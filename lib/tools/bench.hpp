#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "batch/session.hpp"

namespace clpipe::core {

class WorkerLink;

struct BenchOptions {
  /// Seconds to spend repeating each case.
  double budget = 1;
  std::optional<std::string> baseline;
  /// A fraction of the baseline.
  std::optional<double> max_regression;
};

/// `10%` as 0.1, or an input error.
double parse_max_regression(std::string_view text);

/// All of `clpipe bench`. A mistake in the options is thrown.
ExitStatus run_bench(BatchOptions batch, const BenchOptions& options, ReportFiles& reports, Console& console);

/// Its worker function.
[[noreturn]] void serve_bench(WorkerLink& link);

}  // namespace clpipe::core
