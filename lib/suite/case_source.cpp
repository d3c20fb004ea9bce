#include "suite/case_source.hpp"

#include <fmt/core.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "suite/case_worker.hpp"

namespace clpipe::core {
namespace {

/// Turns jobs into a pool's tasks, and its replies and losses into results.
class CaseTasks final : public TaskSource {
 public:
  CaseTasks(CaseSource& source, RunLog& log) : source_(source), log_(log), space_(log.space()) {}

  std::optional<Task> next() override {
    std::optional<CaseJob> job = source_.next();
    if (!job) return std::nullopt;
    const CaseRef ref = log_.ref(job->position);
    const SuiteOptions& options = space_.options();
    const Series& series = space_.series(ref);
    std::shared_ptr<const std::string>& setup = setups_[{series.document->file, series.target}];
    if (!setup) {
      setup = std::make_shared<const std::string>(
          pack(CaseSetup{space_.file(ref), series.target->placement, options.overrides, options.run,
                         options.no_cache, options.saved.cases}));
    }
    Task task{next_id_++, setup,
              pack(CaseRequest{series.document->index, ref.point, options.fail_fast && !job->is_extra,
                               job->settings, ref.group != nullptr && ref.group->checks_members()})};
    has_extras_ = has_extras_ || job->is_extra;
    jobs_.emplace(task.id, std::move(*job));
    return task;
  }
  size_t backlog() const override { return source_.backlog(); }
  bool wants_more() const override { return source_.wants_more(); }

  void on_output(uint64_t task, std::string_view text) override {
    if (const CaseJob& job = jobs_.at(task); !job.is_extra) log_.add_output(job.position, text);
  }

  void on_reply(uint64_t task, std::string_view reply) override {
    const CaseJob job = std::move(jobs_.extract(task).mapped());
    CaseResult result;
    try {
      result = unpack<CaseResult>(reply);
    } catch (const Error& damage) {
      add_error(result, Fault::run, Message::from(damage.diagnostic()));
    }
    if (result.id.empty() && !result.messages.empty()) {
      CaseResult failure = blank(job);
      add_error(failure, result.fault, result.messages.front());
      return source_.on_failure_to_run(job, std::move(failure));
    }
    space_.complete(log_.ref(job.position), result);
    // Which case did the damage is unknown, but the run must not pass.
    if (const auto crash = first_crashes_.extract(task)) {
      log_.add_error(
          {Severity::error,
           {},
           fmt::format("a worker crashed during '{}', which ran without a crash in a fresh one", result.id),
           {crash.mapped(), "this or an earlier case probably writes outside its buffers; try --sanitize"}});
    }
    source_.on_result(job, std::move(result));
  }

  void on_loss(uint64_t task, const Loss& loss, const WorkerStatus& status) override {
    const CaseJob job = std::move(jobs_.extract(task).mapped());
    CaseResult result = blank(job);
    add_loss(result, loss, CaseProgress::in(status), job.own_limit);
    if (loss.cause == Loss::Cause::crash || loss.cause == Loss::Cause::timeout)
      return source_.on_result(job, std::move(result));
    source_.on_failure_to_run(job, std::move(result));
  }

  void on_retry(uint64_t task, const Loss& loss, const WorkerStatus& status) override {
    const CaseJob& job = jobs_.at(task);
    if (job.is_extra) return;
    first_crashes_[task] = loss_message(loss, CaseProgress::in(status)).text;
    log_.restart(job.position);
  }

  void on_stray_crash(const Loss& loss) override {
    if (has_extras_) return;
    log_.add_error({Severity::error,
                    {},
                    fmt::format("a worker {} between two cases", loss.what),
                    {"a case that it had run probably writes outside its buffers; try --sanitize"}});
  }

  void on_wait(uint64_t task, const WorkerStatus& status) override {
    log_.show_progress(jobs_.at(task).position, CaseProgress::in(status));
  }

 private:
  CaseResult blank(const CaseJob& job) const {
    CaseResult result = space_.blank(log_.ref(job.position));
    result.messages = space_.series(log_.ref(job.position)).messages;
    return result;
  }

  CaseSource& source_;
  RunLog& log_;
  const CaseSpace& space_;
  std::map<std::pair<size_t, const Target*>, std::shared_ptr<const std::string>> setups_;
  uint64_t next_id_ = 0;
  /// Both by the id of a task that is under way.
  std::unordered_map<uint64_t, CaseJob> jobs_;
  std::map<uint64_t, std::string> first_crashes_;
  bool has_extras_ = false;
};

}  // namespace

void run_jobs(CaseSource& source, ProcessPool& pool, RunLog& log) {
  CaseTasks tasks(source, log);
  try {
    pool.run(tasks);
  } catch (const Error& error) {
    log.break_off(error);
  }
}

}  // namespace clpipe::core
