#pragma once

#include "execute/run_case.hpp"

namespace clpipe::core {

/// Runs the case as `run_case` does and, if it passes, repeats it for about `budget` seconds to fill in
/// CaseResult::bench. A repetition that goes wrong gives its verdict to the case, which then has no timing.
/// The process's standard output is discarded while it repeats.
CaseResult bench_case(const Case& chosen, Runtime& runtime, const RunOptions& options, StepObserver& observer,
                      double budget);

}  // namespace clpipe::core
