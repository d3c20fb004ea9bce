#pragma once

#include <functional>
#include <string>

#include "execute/run_case.hpp"
#include "tools/turns.hpp"

namespace clpipe::core {

struct BenchSettings {
  /// About how many seconds to repeat a case for. With 0 it runs once, and is not timed.
  double budget = 1;
  TurnLocks turns;
  /// Seconds for each run of a case once it is built, or 0 for no such limit.
  double run_limit = 0;
};

/// Whether a case with this result and this time for its steps is so far behind that its exact time does not
/// matter.
using IsOutclassed = std::function<bool(const CaseResult& result, double seconds)>;

/// Runs the case as `run_case` does and, if it passes, repeats it to fill in CaseResult::bench. A repetition
/// that goes wrong gives its verdict to the case, which then has no timing. The process's standard output is
/// discarded while it repeats.
CaseResult bench_case(const Case& chosen, Runtime& runtime, const RunOptions& options, StepObserver& observer,
                      const BenchSettings& settings, const IsOutclassed& is_outclassed = nullptr);

/// A setting as `-p` takes it. A number keeps its spelling, since a cast or an `f` decides a constant's type.
const std::string& spelling_of(const Setting& setting);
/// The `-p` options that choose the case, quoted for a shell.
std::string flags_for(const Case& chosen);

}  // namespace clpipe::core
