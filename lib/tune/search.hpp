#pragma once

#include <cstddef>
#include <exception>
#include <map>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "suite/file_order.hpp"
#include "tune/strategy.hpp"
#include "tune/tuning.hpp"

namespace clpipe::core {

/// Runs the tries of one search, and adds them to the log in the order in which they were chosen.
///
/// With several jobs, a try is chosen from the results of all but a fixed number of the latest tries, and
/// waits for those results. So the search does not depend on which worker finishes first.
class Search final : public CaseSource {
 public:
  /// Both must outlive it.
  Search(Tuning& tuning, const SearchScope& scope);

  /// Returns the search's result, without its leaders. It throws if a report would replace a case's file.
  SearchResult run();
  /// Seconds for the slowest case that has passed, apart from building it.
  std::optional<double> longest_run() const { return longest_run_; }

  std::optional<CaseJob> next() override;
  bool wants_more() const override { return tuning_.can_go_on() && !refusal_; }
  void on_result(const CaseJob& job, CaseResult result) override {
    finish(job.position, std::move(result), true);
  }
  void on_failure_to_run(const CaseJob& job, CaseResult result) override {
    finish(job.position, std::move(result), false);
  }

 private:
  size_t tries() const { return log_.size() - first_; }
  double seconds_spent() const { return tuning_.seconds_spent + stopwatch_.seconds(); }
  /// The value of `seconds_spent` at which this search's share of `--time` ends.
  double deadline() const;
  size_t begin_try(SweepPoint point);
  void resume();
  void plan_whole_run();
  std::optional<SweepPoint> choose();
  void finish(size_t position, CaseResult result, bool says_much);
  void take_in_results();

  Tuning& tuning_;
  const SearchScope& scope_;
  RunLog& log_;
  const Series& series_;
  SearchSpace space_;
  Strategy strategy_;
  FileOrder file_order_;
  Stopwatch stopwatch_;
  SearchResult result_;

  /// The position in the log of its first try.
  size_t first_;
  /// Counts of its first tries: those that came from the journal, and those whose results the strategy has.
  size_t resumed_ = 0;
  size_t taken_in_ = 0;
  /// If the whole space fits the budget: the cases that are left, the next one last.
  std::optional<std::vector<SweepPoint>> whole_;
  bool is_over_ = false;
  /// The position of a try that has been chosen, and waits for the files of another.
  std::optional<size_t> waiting_;
  /// For the journal, by the position of a try that is under way.
  std::map<size_t, Journal::Inputs> inputs_;
  std::optional<size_t> best_;
  std::optional<double> longest_run_;
  std::exception_ptr refusal_;
};

}  // namespace clpipe::core
