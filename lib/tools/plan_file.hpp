#pragma once

#include <string>
#include <vector>

#include "expand/sweep.hpp"
#include "report/console.hpp"
#include "result/verdict.hpp"
#include "suite/saved_cases.hpp"

namespace clpipe::core {

struct PlanOptions {
  std::string path;
  std::vector<Override> overrides;
  SavedCases saved;
  std::string device;
  std::optional<Backend> backend;
  /// Empty for the first case of each document.
  std::string id;
  bool dot = false;
  bool source = false;
};

/// All of `clpipe plan`. It launches nothing, so it needs no worker.
ExitStatus plan_file(const PlanOptions& options, Console& console);

}  // namespace clpipe::core
