#include "suite/mutation.hpp"

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "base/wire.hpp"
#include "execute/run_case.hpp"
#include "result/verdict.hpp"

namespace clpipe::core {

Mutation::Mutation(RunLog& log) : log_(log), needs_controls_(log.space().any_case_saves()) {}

std::optional<CaseJob> Mutation::next() {
  for (; jobs_.empty() && next_ < log_.size(); ++next_) {
    if (!log_.is_released(next_) && log_.result(next_).status == Status::passed) plan_mutants(next_);
  }
  if (jobs_.empty()) return std::nullopt;
  CaseJob job = std::move(jobs_.front());
  jobs_.pop_front();
  return job;
}

void Mutation::plan_mutants(size_t position) {
  const CaseResult& result = log_.result(position);
  // Without one of its steps, a case may never end.
  const double seconds = 10 + 10 * total_seconds(result.seconds);
  for (const LaunchTally& step : result.launch_tallies) {
    if (step.launched) jobs_.push_back({position, pack(Mutant{step.step, seconds}), true});
  }
  if (jobs_.empty()) return log_.release(position);
  if (needs_controls_) jobs_.push_front({position, pack(Mutant{std::nullopt, seconds}), true});
  tallies_[position].jobs_left = jobs_.size();
}

void Mutation::on_result(const CaseJob& job, CaseResult result) {
  Tally& tally = tallies_[job.position];
  const std::optional<size_t> left_out = unpack<Mutant>(job.settings).left_out;
  if (left_out && result.status == Status::passed) tally.unnoticed.insert(*left_out);
  if (!left_out && result.status != Status::passed) tally.unrepeatable = result.message;
  finish_job(job.position);
}

void Mutation::on_failure_to_run(const CaseJob& job, CaseResult result) {
  add_error(log_.result(job.position), Fault::run,
            Message::from({Severity::error, {}, "a mutant could not be run: " + result.message}));
  finish_job(job.position);
}

void Mutation::finish_job(size_t position) {
  if (--tallies_[position].jobs_left > 0) return;
  const Tally tally = std::move(tallies_.extract(position).mapped());
  CaseResult& result = log_.result(position);
  const Location& document = log_.space().series(log_.ref(position)).document->pipeline->where;
  const auto fail = [&](const Diagnostic& why, std::string message) {
    result.messages.push_back(Message::from(why));
    if (result.status != Status::passed) return;
    result.status = Status::failed;
    result.unchecked = false;
    result.message = std::move(message);
  };

  if (tally.unrepeatable) {
    const std::string text = "--mutate cannot test this case, since it does not pass when it is run again";
    fail({Severity::error,
          document,
          text,
          {*tally.unrepeatable, "a 'save' may have changed a file that it reads"}},
         text);
  }
  for (const LaunchTally& step : result.launch_tallies) {
    if (!tally.unnoticed.contains(step.step)) continue;
    const Location where{document.file, step.offset, step.length};
    const size_t others = tally.unnoticed.size() - 1;
    fail({Severity::error,
          where,
          fmt::format("the case still passes with the step '{}' left out", step.label),
          {"check what this step writes, or tighten the tolerance of the check that should notice"}},
         fmt::format("no check notices the step '{}' at {}{}", step.label, where.brief(),
                     others > 0 ? ", or " + counted(others, "other step") : ""));
  }
  has_failed_ = has_failed_ || went_wrong(result.status);
  log_.release(position);
}

}  // namespace clpipe::core
