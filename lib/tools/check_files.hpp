#pragma once

#include <string>
#include <vector>

#include "expand/sweep.hpp"
#include "report/console.hpp"
#include "result/verdict.hpp"
#include "suite/saved_cases.hpp"

namespace clpipe::core {

struct CheckOptions {
  std::vector<std::string> paths;
  std::vector<Override> overrides;
  SavedCases saved;
  /// Warnings fail.
  bool strict = false;
  /// Otherwise a sweep that takes more than a few seconds is sampled, and that is said.
  bool every_case = false;
};

/// All of `clpipe check`. It needs no driver.
ExitStatus check_files(const CheckOptions& options, Console& console);

}  // namespace clpipe::core
