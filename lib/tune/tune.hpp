#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "report/console.hpp"
#include "report/report_files.hpp"
#include "suite/suite_options.hpp"
#include "tune/aim.hpp"

namespace clpipe::core {

struct TuneOptions {
  static constexpr size_t usual_tries = 200;
  static constexpr size_t most_tries = 100'000;

  /// For each search.
  size_t tries = usual_tries;
  /// For all the searches together.
  std::optional<double> seconds;
  /// Seconds to spend repeating a case that may be the best.
  double budget = 0.1;
  AimSpec aim;
  /// The names of axes.
  std::vector<std::string> per;
  /// Paths.
  std::optional<std::string> journal;
  std::optional<std::string> best;
};

/// Turns a run into `clpipe tune`, which shows its winners on `console`. A mistake in the options is thrown.
void make_tuning(SuiteOptions& suite, const TuneOptions& options, ReportFiles& reports, Console& console);

}  // namespace clpipe::core
