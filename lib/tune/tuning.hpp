#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <vector>

#include "suite/case_source.hpp"
#include "tune/journal.hpp"
#include "tune/tune.hpp"
#include "tune/tune_worker.hpp"

namespace clpipe::core {

/// The cases that compete with each other: those of one pipeline on one device, with one value of each
/// `--per` axis.
struct SearchScope {
  /// Counts the run's searches from 0.
  size_t number = 0;
  size_t series = 0;
  std::vector<SweepSampler::Pin> pins;
};

/// What the searches of one run of `tune` share.
struct Tuning {
  const TuneOptions& options;
  Aim aim;
  RunLog& log;
  ProcessPool& pool;
  const ReportFiles& reports;
  Console& console;
  const std::atomic<bool>& cancelled;

  std::vector<SearchScope> scopes;
  std::optional<Journal> journal;
  TurnLocks turns;
  /// Spent on searches that have ended, and by the runs in the journal.
  double seconds_spent = 0;
  /// Set by `--fail-fast`.
  bool has_stopped = false;

  bool can_go_on() const { return !has_stopped && !cancelled && !log.is_broken_off(); }
  Case case_at(size_t position) const { return (*series_at(position).sweep)[log.ref(position).point]; }
  const Series& series_at(size_t position) const { return log.space().series(log.ref(position)); }

  /// The job that tries a case of the log. `longest_run` is the time of the slowest case that has passed.
  CaseJob job_for(size_t position, std::optional<double> best_loss, std::optional<double> longest_run) const;
  /// Writes the stored result of a case to the journal, if there is one. If that fails, the run breaks off.
  void record(const SearchScope& scope, size_t position, double seconds, const Journal::Inputs& inputs);
  /// Whether the first case is the better one. Both must have an aim. A case with no check never beats one
  /// with a check.
  bool is_better(size_t position, size_t other) const;
};

}  // namespace clpipe::core
