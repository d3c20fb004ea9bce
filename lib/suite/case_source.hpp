#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "process/process_pool.hpp"
#include "suite/run_log.hpp"

namespace clpipe::core {

/// One run of a case in a worker.
struct CaseJob {
  /// The case's place in the RunLog.
  size_t position = 0;
  /// For the worker's CaseFunction.
  std::string settings;
  /// It is an extra run of the case. What it prints is dropped, and a crash is nobody else's business.
  bool is_extra = false;
  /// Explains the time limit, if the settings give it one.
  std::string_view own_limit;
};

/// Decides which case runs next. It may look at the results so far.
class CaseSource {
 public:
  virtual ~CaseSource() = default;

  /// These three are as in TaskSource.
  virtual std::optional<CaseJob> next() = 0;
  virtual size_t backlog() const { return 0; }
  virtual bool wants_more() const { return true; }

  /// A job that crashed or timed out has an `error` as its result.
  virtual void on_result(const CaseJob& job, CaseResult result) = 0;
  /// The job could not run, or was killed from outside, so its `error` says nothing about the case.
  virtual void on_failure_to_run(const CaseJob& job, CaseResult result) { on_result(job, std::move(result)); }
};

/// Runs the source's jobs in the pool. Output, progress and errors outside the cases go to `log`, which also
/// hears if the pool breaks down.
void run_jobs(CaseSource& source, ProcessPool& pool, RunLog& log);

}  // namespace clpipe::core
