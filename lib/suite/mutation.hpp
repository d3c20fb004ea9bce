#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "suite/case_source.hpp"

namespace clpipe::core {

/// `--mutate`. Each case that has passed runs again once for each `run` step that launched, with that step
/// left out. The case fails if one of these mutants passes too. Mutants run after all the cases, so whatever
/// they break in a worker cannot reach a case.
class Mutation final : public CaseSource {
 public:
  /// Takes the cases that are stored and not released.
  explicit Mutation(RunLog& log);

  std::optional<CaseJob> next() override;
  size_t backlog() const override { return log_.size() - next_ + jobs_.size(); }
  bool wants_more() const override { return !has_failed_ || !log_.space().options().fail_fast; }
  void on_result(const CaseJob& job, CaseResult result) override;
  void on_failure_to_run(const CaseJob& job, CaseResult result) override;

 private:
  struct Tally {
    size_t jobs_left = 0;
    /// The steps that no check noticed, by Step::serial.
    std::set<size_t> unnoticed;
    /// Why the case does not pass again even with all its steps.
    std::optional<std::string> unrepeatable;
  };

  void plan_mutants(size_t position);
  void finish_job(size_t position);

  RunLog& log_;
  /// A saved file may have changed what a case reads, so that it would fail again whatever is left out.
  bool needs_controls_;
  size_t next_ = 0;
  std::deque<CaseJob> jobs_;
  std::map<size_t, Tally> tallies_;
  bool has_failed_ = false;
};

}  // namespace clpipe::core
