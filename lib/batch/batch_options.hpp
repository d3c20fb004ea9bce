#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "execute/run_options.hpp"
#include "expand/sweep.hpp"
#include "result/result.hpp"

namespace clpipe::core {

struct BatchOptions {
  /// The command whose worker function runs the cases, and which reruns one.
  std::string command = "run";
  /// Whatever else that function needs, in a form of its own.
  std::string settings;

  std::vector<std::string> paths;
  std::vector<Override> overrides;
  std::string device;

  /// A case must have one of the filters in its id, and be one of the ids, where there are any.
  std::vector<std::string> filters;
  std::vector<std::string> ids;
  std::optional<Shard> shard;
  /// How many processes a launcher has given this command line, for `--shard auto`.
  size_t ranks = 1;
  bool list = false;

  size_t jobs = 1;
  /// Seconds for a case, or 0 for no limit.
  double timeout = 0;
  bool fail_fast = false;
  bool exit_zero = false;
  bool no_cache = false;
  RunOptions run;
};

}  // namespace clpipe::core
