#include "batch/batch.hpp"

#include <fmt/core.h>

#include <map>

#include "base/interruption.hpp"
#include "batch/case_files.hpp"
#include "batch/case_worker.hpp"
#include "batch/detail_budget.hpp"
#include "batch/written_files.hpp"
#include "report/progress.hpp"
#include "result/summary.hpp"
#include "result/wire.hpp"

namespace clpipe::core {
namespace {

/// A task is a case that can run; a position counts the others too.
class Batch : public Tasks {
 public:
  Batch(const Selection& selection, const BatchOptions& options, Console& console)
      : selection_(selection), options_(options), console_(console), is_done_(selection.size()) {
    run_.cases.resize(selection.size());
    progress_.cases = selection.size();
    bool is_cut_off = false;
    for (size_t position = 0; position < selection.size(); ++position) {
      if (const Series& series = selection.series(position); series.fault || !series.sweep) {
        settle(position, selection.blank(position));
        is_cut_off = is_cut_off || (options.fail_fast && went_wrong(run_.cases[position].status));
      } else if (!is_cut_off) {
        positions_.push_back(position);
      }
    }
  }

  size_t count() const override { return positions_.size(); }
  size_t setup_key(size_t task) const override {
    const Series& series = selection_.series(positions_[task]);
    return series.document->file << 16 | series.target;
  }
  std::string setup(size_t task) const override { return case_setup(selection_, positions_[task], options_); }
  std::string request(size_t task) const override { return case_request(selection_, positions_[task]); }
  bool wants_more() const override { return !has_failed_ || !options_.fail_fast; }

  void on_output(size_t task, std::string_view text) override {
    const size_t position = positions_[task];
    budget_.capture(run_.cases[position].output, text);
    if (is_live(position)) console_.stream_output(selection_.target(position).label, text);
  }

  void on_reply(size_t task, std::string_view reply) override {
    const size_t position = positions_[task];
    CaseResult result;
    try {
      result = unpack<CaseResult>(reply);
    } catch (const Error& damage) {
      add_error(result, Fault::run, Message::from(damage.diagnostic()));
    }
    if (result.id.empty() && !result.messages.empty()) {
      settle_error(position, result.fault, result.messages.front(), {});
      return;
    }
    selection_.complete(position, result);
    if (const auto crash = first_attempts_.extract(position)) acquit(result, crash.mapped());
    golden_files_.adopt(result);
    has_failed_ = has_failed_ || went_wrong(result.status);
    settle(position, std::move(result));
  }

  void on_loss(size_t task, const Loss& loss) override {
    const bool was_building = loss.phase == Phase::build;
    settle_error(positions_[task], Fault::run, loss.message,
                 {.build = was_building ? loss.seconds : 0, .steps = was_building ? 0 : loss.seconds});
  }

  void on_retry(size_t task, const Loss& loss) override {
    const size_t position = positions_[task];
    first_attempts_[position] = loss.message;
    std::string& output = run_.cases[position].output;
    if (is_live(position) && !output.empty() && !console_.is_quiet()) {
      console_.remark("the case crashed after others had run in its worker; it starts again in a fresh one");
    }
    output.clear();
  }

  void on_stray_crash(const std::string& ending) override {
    run_.errors.push_back(
        Message::from({Severity::error,
                       {},
                       fmt::format("a worker {} between two cases", ending),
                       {"a case that it had run probably writes outside its buffers; try --sanitize"}}));
  }

  void on_tick(size_t task, const Activity& activity) override {
    constexpr double interval = 0.2;
    if (!console_.terminal().can_show_progress() || console_.is_quiet()) return;
    const double now = steady_seconds();
    if (now - progress_shown_at_ < interval) return;
    progress_shown_at_ = now;
    progress_.seconds = now - started_at_;
    progress_.id = selection_.id(positions_[task]);
    progress_.passes = activity.passes;
    progress_.passes_done = activity.passes_done;
    progress_.loop_seconds = now - activity.loop_begun_at;
    console_.terminal().show_progress(progress_line(progress_));
  }

  void break_off(const Error& error) {
    run_.errors.push_back(Message::from(error.diagnostic()));
    why_unfinished_ = error.what();
  }

  RunResult finish() {
    for (size_t position = 0; position < selection_.size(); ++position) {
      if (is_done_[position]) continue;
      run_.interrupted = is_interrupted();
      CaseResult result = selection_.blank(position);
      result.message = run_.interrupted ? "the run was interrupted" : why_unfinished_;
      settle(position, std::move(result));
    }
    std::vector<Status> shown;
    for (const CaseResult& result : run_.cases) shown.push_back(result.status);
    if (options_.run.update) add_named_inputs(selection_, run_.cases);
    refuse_conflicting_writes(run_.cases);
    if (options_.run.update) {
      for (const std::string& reason :
           withhold_unconfirmed(run_.cases, unconfirmed_golden_files(selection_, run_.cases)))
        console_.remark(reason);
    }
    const std::vector<std::string> updated = golden_files_.commit(run_.cases);
    for (size_t position = 0; position < shown.size(); ++position) {
      if (run_.cases[position].status != shown[position]) console_.revise(run_.cases[position]);
    }
    for (const std::string& path : updated) console_.show_updated(path);
    run_.shard = selection_.shard();
    return std::move(run_);
  }

 private:
  bool is_live(size_t position) const { return position == shown_; }

  void settle_error(size_t position, Fault fault, const Message& message, Seconds seconds) {
    CaseResult result = selection_.blank(position);
    result.messages = selection_.series(position).messages;
    result.seconds = seconds;
    add_error(result, fault, message);
    has_failed_ = true;
    settle(position, std::move(result));
  }

  void settle(size_t position, CaseResult result) {
    CaseResult& kept = run_.cases[position];
    result.output = std::move(kept.output);
    if (went_wrong(result.status) && !selection_.series(position).fault) {
      result.rerun = selection_.rerun_command(position);
    }
    budget_.trim(result);
    kept = std::move(result);
    is_done_[position] = true;
    ++progress_.done;
    progress_.wrong += went_wrong(kept.status) ? 1 : 0;
    if (!is_live(position)) return;
    for (; shown_ < is_done_.size() && is_done_[shown_]; ++shown_) console_.show(run_.cases[shown_]);
    if (shown_ < is_done_.size())
      console_.stream_output(selection_.target(shown_).label, run_.cases[shown_].output);
  }

  /// The case crashed in a used worker and not in a fresh one. Which case did the damage is unknown, but the
  /// run must not pass.
  void acquit(const CaseResult& result, const Message& crash) {
    run_.errors.push_back(Message::from(
        {Severity::error,
         {},
         fmt::format("a worker crashed during '{}', which ran without a crash in a fresh one", result.id),
         {crash.text, "this or an earlier case probably writes outside its buffers; try --sanitize"}}));
  }

  const Selection& selection_;
  const BatchOptions& options_;
  Console& console_;
  std::vector<size_t> positions_;
  std::vector<bool> is_done_;
  size_t shown_ = 0;
  bool has_failed_ = false;
  std::string why_unfinished_ = "--fail-fast stopped the run";
  RunResult run_;
  std::map<size_t, Message> first_attempts_;
  DetailBudget budget_;
  GoldenFiles golden_files_;
  Progress progress_;
  double started_at_ = steady_seconds();
  double progress_shown_at_ = started_at_;
};

}  // namespace

RunResult run_selection(const Selection& selection, const BatchOptions& options, WorkerPool& pool,
                        Console& console) {
  console.expect_cases(selection.size());
  Batch batch(selection, options, console);
  try {
    pool.run(batch);
  } catch (const Error& error) {
    batch.break_off(error);
  }
  return batch.finish();
}

}  // namespace clpipe::core
