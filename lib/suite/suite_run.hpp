#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "process/process_pool.hpp"
#include "report/report_files.hpp"
#include "suite/case_list.hpp"
#include "suite/run_log.hpp"

namespace clpipe::core {

/// One run of a suite, from its paths to its reports.
class SuiteRun {
 public:
  /// Loads the pipelines, and starts a worker to find the devices. A mistake in the options is thrown.
  /// `cancelled` and `observer` must outlive it, as must `workers` if it is to use those and not its own.
  SuiteRun(SuiteOptions options, ReportFiles reports, const std::atomic<bool>& cancelled, Observer& observer,
           ProcessPool* workers = nullptr);

  /// Every case, for a caller that runs them itself. This must outlive the result.
  CaseSpace case_space() { return {documents_, find_targets(false), options_, limit_}; }

  /// Each writes the reports. Every chosen case is in the result, however the run ends.
  clpipe::Run run();
  clpipe::Run list();

 private:
  std::vector<Target> find_targets(bool is_listing);
  CaseList choose_cases(CaseSpace& space);
  clpipe::Run publish(std::shared_ptr<detail::RunState> state) const;

  Stopwatch stopwatch_;
  SuiteOptions options_;
  ReportFiles reports_;
  const std::atomic<bool>& cancelled_;
  Observer& observer_;
  TimeLimit limit_;
  Documents documents_;
  /// A pool starts no worker until it is used.
  ProcessPool own_pool_;
  ProcessPool& pool_;
};

}  // namespace clpipe::core
