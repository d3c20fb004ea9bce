#pragma once

#include "execute/observer.hpp"
#include "execute/run_options.hpp"
#include "execute/runtime.hpp"
#include "expand/case.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// Builds, initialises, runs and checks. It throws nothing: whatever goes wrong is in the result. After
/// an `error` with Fault::driver, the Runtime and its device must not be used again.
CaseResult run_case(const Case& chosen, Runtime& runtime, const RunOptions& options, Observer& observer);

/// A result with the case's id, file, line and params, and the status `not_run`.
CaseResult blank_result(const Case& chosen);

}  // namespace clpipe::core
