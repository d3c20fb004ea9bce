#include "tune/leaders.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "result/verdict.hpp"
#include "tools/bench_statistics.hpp"

namespace clpipe::core {
namespace {

constexpr size_t most_leaders = 5;
constexpr size_t timing_rounds = 3;

class SingleJob final : public CaseSource {
 public:
  explicit SingleJob(CaseJob job) : job_(std::move(job)) {}

  std::optional<CaseJob> next() override { return std::exchange(job_, std::nullopt); }
  void on_result(const CaseJob& /*job*/, CaseResult found) override { result = std::move(found); }

  std::optional<CaseResult> result;

 private:
  std::optional<CaseJob> job_;
};

/// The round with the middle time. Its spread also covers the drift between the rounds.
BenchResult combined_rounds(std::vector<BenchResult> rounds) {
  std::ranges::sort(rounds, {}, [](const BenchResult& round) { return round.whole.median; });
  BenchResult middle = rounds[(rounds.size() - 1) / 2];
  Timing& whole = middle.whole;
  whole.spread = std::max(whole.spread, (rounds.back().whole.median - rounds.front().whole.median) / 2);
  whole.samples = 0;
  for (const BenchResult& round : rounds) {
    whole.least = std::min(whole.least, round.whole.least);
    whole.samples += round.whole.samples;
    if (middle.kernels.empty()) middle.kernels = round.kernels;
  }
  return middle;
}

class Leaders {
 public:
  Leaders(Tuning& tuning, const SearchScope& scope, const SearchResult& search,
          std::optional<double> longest_run)
      : tuning_(tuning), scope_(scope), log_(tuning.log), search_(search), longest_run_(longest_run) {}

  /// The positions of the leaders, the best first.
  std::vector<size_t> choose() {
    std::vector<size_t> leaders;
    // A leader that goes wrong gives its place to the next case.
    do {
      leaders.clear();
      for (size_t position = search_.first; position < search_.first + search_.tries; ++position) {
        if (log_.result(position).aim) leaders.push_back(position);
      }
      rank(leaders);
    } while (tuning_.aim.uses_time() && !time_again(leaders));
    rank(leaders);
    return leaders;
  }

  bool is_tied(size_t position, size_t winner) const {
    const CaseResult& result = log_.result(position);
    const CaseResult& best = log_.result(winner);
    if (!result.bench || !best.bench) return result.aim == best.aim;
    return may_reach(position, result.bench->whole.median, winner,
                     noise_between(best.bench->whole, result.bench->whole));
  }

 private:
  void rank(std::vector<size_t>& positions) const {
    std::erase_if(positions, [&](size_t position) { return !log_.result(position).aim; });
    std::ranges::stable_sort(positions, [&](size_t a, size_t b) { return tuning_.is_better(a, b); });
    positions.resize(std::min(positions.size(), most_leaders));
    if (!positions.empty() && !log_.result(positions[0]).unchecked)
      std::erase_if(positions, [&](size_t position) { return log_.result(position).unchecked; });
  }

  double loss_of(size_t position) const { return tuning_.aim.loss(*log_.result(position).aim); }

  bool may_reach(size_t position, double seconds, size_t best, double margin) const {
    return tuning_.aim.may_reach(loss_of(best), tuning_.case_at(position),
                                 tuning_.series_at(position).device(), log_.result(position), seconds,
                                 margin);
  }

  /// Returns false as soon as one of them goes wrong. If the run is stopped, they keep the times that they
  /// have.
  bool time_again(const std::vector<size_t>& leaders) {
    std::map<size_t, std::vector<BenchResult>> rounds;
    for (size_t round = 0; round < timing_rounds; ++round) {
      for (const size_t position : leaders) {
        if (!tuning_.can_go_on()) return true;
        std::vector<BenchResult>& own = rounds[position];
        if (position != leaders[0] && !own.empty()) {
          // Once it has been far behind both in the search and here, more rounds would tell nothing.
          const double least = std::min(own.back().whole.least, log_.result(position).bench->whole.least);
          if (!may_reach(position, least, leaders[0], outclassing_share * least)) continue;
        }
        CaseJob job = tuning_.job_for(
            position, position == leaders[0] ? std::nullopt : std::optional(loss_of(leaders[0])),
            longest_run_);
        job.is_extra = true;
        SingleJob again(std::move(job));
        run_jobs(again, tuning_.pool, log_);
        if (!again.result) return true;
        if (!again.result->aim || again.result->status != Status::passed) {
          disqualify(position, std::move(*again.result));
          return false;
        }
        own.push_back(std::move(*again.result->bench));
        // The others are measured against this, so a lucky time from the search must not stand.
        if (position == leaders[0]) log_.result(position).aim = again.result->aim;
      }
    }
    for (auto& [position, own] : rounds) {
      CaseResult& result = log_.result(position);
      result.bench = combined_rounds(std::move(own));
      tuning_.aim.judge(tuning_.case_at(position), tuning_.series_at(position).device(), result);
    }
    return true;
  }

  void disqualify(size_t position, CaseResult again) {
    again.aim.reset();
    again.bench.reset();
    again.message.insert(0, "it passed in the search, but not when it was timed again: ");
    if (went_wrong(again.status)) again.rerun = log_.space().rerun_command(log_.ref(position));
    log_.result(position) = std::move(again);
    log_.revise(position);
    tuning_.record(scope_, position, tuning_.seconds_spent, {});
    tuning_.has_stopped = log_.space().options().fail_fast;
  }

  Tuning& tuning_;
  const SearchScope& scope_;
  RunLog& log_;
  const SearchResult& search_;
  std::optional<double> longest_run_;
};

}  // namespace

void choose_leaders(Tuning& tuning, const SearchScope& scope, SearchResult& search,
                    std::optional<double> longest_run) {
  Leaders leaders(tuning, scope, search, longest_run);
  const std::vector<size_t> chosen = leaders.choose();
  for (const size_t position : chosen)
    search.leaders.push_back({tuning.log.result(position).id, position,
                              position != chosen[0] && leaders.is_tied(position, chosen[0])});
}

}  // namespace clpipe::core
