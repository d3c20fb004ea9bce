#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "execute/run_options.hpp"
#include "expand/sweep_request.hpp"
#include "result/result.hpp"
#include "suite/documents.hpp"
#include "suite/shard.hpp"

namespace clpipe::core {

/// What to run, and how. These are the options of `clpipe run`.
struct SuiteOptions {
  std::vector<PipelineSource> sources;
  std::vector<Override> overrides;
  std::string device;
  /// A case must have one of the filters in its id, and be one of the ids, where there are any.
  std::vector<std::string> filters;
  std::vector<std::string> ids;
  std::optional<ShardChoice> shard;

  size_t jobs = 1;
  /// Seconds for a case, or 0 for no limit.
  double timeout = 0;
  bool fail_fast = false;
  bool no_cache = false;
  bool mutate = false;
  RunOptions run;

  // A command that does more with each case than `run` does, such as `bench`, sets these.
  /// Its name. That chooses the workers' CaseFunction, and starts the command that reruns a case.
  std::string command = "run";
  /// What its CaseFunction needs, in a form of its own.
  std::string settings;
  /// Sees the result before the reports are written, and may change it.
  std::function<void(RunResult&)> review;
};

}  // namespace clpipe::core
