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
  /// `cancelled` and `observer` must outlive it.
  SuiteRun(SuiteOptions options, ReportFiles reports, const std::atomic<bool>& cancelled, Observer& observer);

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
  ProcessPool pool_;
};

}  // namespace clpipe::core
