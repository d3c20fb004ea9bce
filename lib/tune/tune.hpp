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

/// The options of `clpipe tune`, which searches a sweep for its best case.
struct TuneOptions {
  static constexpr size_t usual_tries = 200;
  static constexpr size_t most_tries = 100'000;

  /// `--tries`: the most cases that each search runs.
  size_t tries = usual_tries;
  /// `--time`: the limit for all the searches together.
  std::optional<double> seconds;
  /// Seconds to spend repeating a case that may be the best.
  double budget = 0.1;
  AimSpec aim;
  /// `--per`: the axes for each of whose values there is a separate search.
  std::vector<std::string> per;
  /// The paths given to `--journal` and `--best`.
  std::optional<std::string> journal;
  std::optional<std::string> best;
};

/// Changes `suite` so that running it makes the searches, and shows their winners on `console`. A mistake in
/// the options is thrown.
void make_tuning(SuiteOptions& suite, const TuneOptions& options, ReportFiles& reports, Console& console);

}  // namespace clpipe::core
