#include "tune/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "report/rankings.hpp"
#include "result/verdict.hpp"
#include "suite/run_files.hpp"

namespace clpipe::core {

Search::Search(Tuning& tuning, const SearchScope& scope)
    : tuning_(tuning),
      scope_(scope),
      log_(tuning.log),
      series_(log_.space().series()[scope.series]),
      space_(*series_.sweep, log_.space().sampler(scope.series, scope.pins), scope.pins),
      strategy_(space_, log_.space().options().seed),
      file_order_(log_),
      first_(log_.size()) {
  const AimSpec& aim = tuning.aim.spec();
  std::vector<std::string> values;
  for (const auto& [name, label] : scope.pins) {
    if (label) values.push_back(name + "=" + *label);
  }
  result_ = {aim.text.empty() ? "time" : aim.text, aim.maximizes, tuning.aim.is_time(), join(values, ","),
             first_};
}

SearchResult Search::run() {
  resume();
  run_jobs(*this, tuning_.pool, log_);
  if (refusal_) std::rethrow_exception(refusal_);
  tuning_.seconds_spent = seconds_spent();
  result_.tries = tries();
  result_.is_exhaustive = result_.is_exhaustive && taken_in_ == tries();
  return result_;
}

double Search::deadline() const {
  const double share = static_cast<double>(scope_.number + 1) / static_cast<double>(tuning_.scopes.size());
  // What later searches have spent in earlier runs comes out of their own shares.
  return share * tuning_.options.seconds.value_or(std::numeric_limits<double>::infinity()) +
         (tuning_.journal ? tuning_.journal->seconds_after(scope_.number) : 0);
}

size_t Search::begin_try(SweepPoint point) {
  const std::array refs = {CaseRef{scope_.series, point}};
  try {
    protect_case_files(log_.space(), refs, tuning_.reports);
  } catch (const Error&) {
    refusal_ = std::current_exception();
  }
  strategy_.add(point);
  return log_.add(refs[0]);
}

void Search::resume() {
  for (JournalEntry& entry :
       tuning_.journal ? tuning_.journal->take(scope_.number) : std::vector<JournalEntry>()) {
    const size_t position = begin_try(*series_.sweep->find(entry.point));
    log_.add_output(position, entry.result.output);
    log_.store(position, std::move(entry.result));
    log_.release(position);
    take_in_results();
  }
  resumed_ = tries();
}

/// A space that fits the budget needs no model, and runs in the sweep's own order.
void Search::plan_whole_run() {
  if (tuning_.options.seconds) return;
  space_.grow_sample(tuning_.options.tries + 1, 1'000'000);
  if (!space_.is_sampled_whole() || space_.sample().size() > tuning_.options.tries) return;
  whole_.emplace(space_.sample().begin(), space_.sample().end());
  std::erase_if(*whole_, [&](SweepPoint point) { return strategy_.has_tried(point); });
  std::ranges::sort(*whole_, std::greater(),
                    [](SweepPoint point) { return std::pair(point.grid, point.index); });
}

std::optional<SweepPoint> Search::choose() {
  if (tries() == resumed_ && !whole_) plan_whole_run();
  std::optional<SweepPoint> point;
  if (!whole_) {
    is_over_ = tries() >= tuning_.options.tries || (tries() > 0 && seconds_spent() >= deadline());
    // Twice as many tries as there are workers may be open, so that one slow build does not hold the others
    // up.
    const size_t open = 2 * (log_.space().options().jobs - 1);
    const size_t known = std::max(tries() - std::min(tries(), open), resumed_);
    if (is_over_ || taken_in_ < known) return std::nullopt;
    point = strategy_.choose(known);
  } else if (!whole_->empty()) {
    point = whole_->back();
    whole_->pop_back();
  }
  is_over_ = result_.is_exhaustive = !point;
  return point;
}

std::optional<CaseJob> Search::next() {
  if (!waiting_ && !is_over_ && wants_more()) {
    try {
      if (const std::optional<SweepPoint> point = choose()) waiting_ = begin_try(*point);
    } catch (const Error& error) {
      is_over_ = true;
      if (!tuning_.cancelled) log_.add_error(error.diagnostic());
    }
  }
  if (!waiting_ || !wants_more() || file_order_.must_wait(*waiting_)) return std::nullopt;
  const size_t position = *std::exchange(waiting_, std::nullopt);
  if (tuning_.journal) inputs_[position] = tuning_.journal->inputs_of(log_.ref(position));
  const auto best_loss = best_ ? std::optional(tuning_.aim.loss(*log_.result(*best_).aim)) : std::nullopt;
  return tuning_.job_for(position, best_loss, longest_run_);
}

/// A result that does not say much about its case stays out of the journal, so that the case can be tried
/// again.
void Search::finish(size_t position, CaseResult result, bool says_much) {
  file_order_.finish(position);
  const bool was_error = result.status == Status::error;
  skip_if_caused_by(Cause::exceeds_device, result);
  if (was_error && result.status == Status::skipped) result.message.insert(0, "it does not fit the device: ");
  if (result.status != Status::passed) {
    result.aim.reset();
    result.bench.reset();
  } else if (result.unchecked) {
    result.messages.push_back(
        Message::from({Severity::warning,
                       series_.document->pipeline->where,
                       "NOTHING CHECKS THE RESULTS, so a variant that is fast and wrong can win",
                       {"add a 'verify'; a variant with no check wins only if none with a check passes"}}));
  }
  if (went_wrong(result.status) && log_.space().options().fail_fast) tuning_.has_stopped = true;
  log_.store(position, std::move(result));
  if (says_much) tuning_.record(scope_, position, seconds_spent(), inputs_[position]);
  inputs_.erase(position);
  log_.release(position);
  take_in_results();
}

void Search::take_in_results() {
  for (; taken_in_ < tries() && log_.is_released(first_ + taken_in_); ++taken_in_) {
    const size_t position = first_ + taken_in_;
    const CaseResult& result = log_.result(position);
    strategy_.set_loss(taken_in_,
                       result.aim ? tuning_.aim.loss(*result.aim) : std::numeric_limits<double>::infinity());
    if (!result.aim) continue;
    longest_run_ = std::max(longest_run_.value_or(0), total_seconds(result.seconds) - result.seconds.build);
    if (best_ && !tuning_.is_better(position, *best_)) continue;
    best_ = position;
    if (tuning_.console.is_quiet()) continue;
    tuning_.console.terminal().out(fmt::format("best so far, at try {}: {}, {}\n", taken_in_ + 1,
                                               printable_line(result.id), aim_text(result_, *result.aim)),
                                   Ink::faint);
  }
  // The later searches are taken to be as long as this one.
  auto expected = static_cast<double>(whole_ ? tries() + whole_->size() : tuning_.options.tries);
  if (const double seconds = stopwatch_.seconds(); taken_in_ > resumed_) {
    const double in_time =
        static_cast<double>(taken_in_ - resumed_) / seconds * std::max(deadline() - seconds_spent(), 0.0);
    expected = std::min(expected, static_cast<double>(taken_in_) + in_time);
  }
  log_.set_outlook(
      first_ + std::max(static_cast<size_t>(expected), tries()) * (tuning_.scopes.size() - scope_.number),
      best_ ? aim_text(result_, *log_.result(*best_).aim) : "");
}

}  // namespace clpipe::core
