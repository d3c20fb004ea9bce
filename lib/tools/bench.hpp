#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "report/console.hpp"
#include "report/report_files.hpp"
#include "suite/suite_options.hpp"

namespace clpipe::core {

class ParentConnection;

struct BenchOptions {
  /// Seconds to spend repeating each case.
  double budget = 1;
  std::optional<std::string> baseline;
  /// A fraction of the baseline.
  std::optional<double> max_regression;
};

/// `10%` as 0.1, or an input error.
double parse_max_regression(std::string_view text);

/// Turns a run into `clpipe bench`, which shows its rankings on `console`. A mistake in the options is
/// thrown.
void make_benchmark(SuiteOptions& suite, const BenchOptions& options, const ReportFiles& reports,
                    Console& console);

/// The main loop of its workers.
[[noreturn]] void serve_bench(ParentConnection& parent);

}  // namespace clpipe::core
