#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "execute/run_options.hpp"
#include "expand/sweep_request.hpp"
#include "result/result.hpp"
#include "suite/documents.hpp"
#include "suite/run_state.hpp"
#include "suite/saved_cases.hpp"
#include "suite/shard.hpp"

namespace clpipe::core {

class ProcessPool;
class ReportFiles;
class RunLog;

/// What to run, and how. These are the options of `clpipe run`.
struct SuiteOptions {
  std::vector<PipelineSource> sources;
  std::vector<Override> overrides;
  std::string device;
  /// Without one, `CLPIPE_BACKEND` and then each file decide.
  std::optional<Backend> backend;
  /// A case must have one of the filters in its id, and be one of the ids, where there are any.
  std::vector<std::string> filters;
  std::vector<std::string> ids;
  std::optional<ShardChoice> shard;
  SavedCases saved;
  /// How many cases to draw from each sweep, or 0 for all of them.
  size_t sample = 0;
  /// For that sample, or for a search.
  uint64_t seed = 0;

  size_t jobs = 1;
  /// Seconds for a case, or 0 for no limit.
  double timeout = 0;
  bool fail_fast = false;
  bool no_cache = false;
  bool mutate = false;
  RunOptions run;

  // A command that does more with each case than `run` does, such as `bench`, sets these.
  /// Its name, which chooses the workers' CaseFunction.
  std::string command = "run";
  /// The command that reruns a case.
  std::string rerun_command = "run";
  /// Chooses and runs the cases, in place of a list of them, and returns the finished log's result.
  std::function<std::shared_ptr<detail::RunState>(RunLog&, ProcessPool&, const ReportFiles&,
                                                  const std::atomic<bool>& cancelled)>
      search;
  /// What its CaseFunction needs, in a form of its own.
  std::string settings;
  /// Sees the result before the reports are written, and may change it.
  std::function<void(RunResult&)> review;
};

}  // namespace clpipe::core
