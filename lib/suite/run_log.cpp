#include "suite/run_log.hpp"

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "result/verdict.hpp"
#include "suite/run_files.hpp"

namespace clpipe::core {

namespace {

std::string label_of(const Series& series) {
  return device_label({.device = series.target->label_for(series.backend), .backend = series.backend});
}

}  // namespace

RunLog::RunLog(CaseSpace& space, Observer& observer) : space_(space), observer_(observer) {}

void RunLog::expect(size_t cases) {
  progress_.cases = cases;
  state_->result.cases.reserve(cases);
  observer_.on_start(cases);
}

size_t RunLog::add(CaseRef ref) {
  refs_.push_back(ref);
  stages_.push_back(Stage::added);
  state_->result.cases.emplace_back();
  return refs_.size() - 1;
}

void RunLog::store(size_t position, CaseResult result) {
  CaseResult& kept = this->result(position);
  result.output = std::move(kept.output);
  golden_files_.adopt(result);
  budget_.trim(result);
  kept = std::move(result);
  stages_[position] = Stage::stored;
}

void RunLog::release(size_t position) {
  stages_[position] = Stage::released;
  ++progress_.done;
  progress_.wrong += went_wrong(result(position).status) ? 1 : 0;
  if (position != shown_) return;
  for (; shown_ < size() && is_released(shown_); ++shown_) {
    CaseResult& shown = result(shown_);
    const bool was_wrong = went_wrong(shown.status);
    if (audit_) audit_(shown_);
    if (!was_wrong && went_wrong(shown.status)) {
      ++progress_.wrong;
      has_failed_audit_ = true;
    }
    shown.launch_tallies = {};
    if (went_wrong(shown.status) && !space_.series(refs_[shown_]).fault)
      shown.rerun = space_.rerun_command(refs_[shown_]);
    observer_.on_case({state_, shown_});
  }
  if (shown_ < size() && !result(shown_).output.empty())
    observer_.on_output(label_of(space_.series(refs_[shown_])), result(shown_).output);
}

void RunLog::revise(size_t position) { observer_.on_change({state_, position}); }

void RunLog::add_output(size_t position, std::string_view text) {
  budget_.capture(result(position).output, text);
  if (position == shown_) observer_.on_output(label_of(space_.series(refs_[position])), text);
}

void RunLog::restart(size_t position) {
  std::string& output = result(position).output;
  if (position == shown_ && !output.empty())
    observer_.on_note("the case crashed after others had run in its worker; it starts again in a fresh one");
  output.clear();
}

void RunLog::show_progress(size_t position, const CaseProgress& progress) {
  const double now = steady_seconds();
  if (std::exchange(position_in_progress_, position) != position) progress_.id = space_.id(refs_[position]);
  progress_.seconds = now - started_at_;
  progress_.passes = progress.passes;
  progress_.passes_done = progress.passes_done;
  progress_.loop_seconds = now - progress.loop_begun_at;
  observer_.on_progress(progress_);
}

void RunLog::add_error(const Diagnostic& error) { state_->result.errors.push_back(Message::from(error)); }

void RunLog::break_off(const Error& error) {
  add_error(error.diagnostic());
  reason_to_stop_ = error.what();
}

std::shared_ptr<detail::RunState> RunLog::finish(bool is_interrupted) {
  state_->result.interrupted = is_interrupted && (shown_ < size() || size() == 0);
  const std::string reason =
      is_interrupted ? "the run was interrupted" : reason_to_stop_.value_or("--fail-fast stopped the run");
  for (size_t position = shown_; position < size(); ++position) {
    if (is_released(position)) continue;
    if (stages_[position] == Stage::added) store(position, space_.blank(refs_[position]));
    result(position).status = Status::not_run;
    result(position).message = reason;
    release(position);
  }
  settle_files();
  return state_;
}

void RunLog::settle_files() {
  std::vector<CaseResult>& cases = state_->result.cases;
  std::vector<Status> shown;
  shown.reserve(cases.size());
  for (const CaseResult& each : cases) shown.push_back(each.status);

  const bool updates = space_.options().run.update;
  if (updates) add_named_inputs(space_, refs_, cases);
  refuse_conflicting_writes(cases);
  if (updates) {
    for (const std::string& reason :
         withhold_unconfirmed(cases, unconfirmed_golden_files(space_, refs_, cases)))
      observer_.on_note(reason);
  }
  golden_files_.commit(cases);
  for (size_t position = 0; position < cases.size(); ++position) {
    if (cases[position].status != shown[position]) observer_.on_change({state_, position});
  }
}

}  // namespace clpipe::core
