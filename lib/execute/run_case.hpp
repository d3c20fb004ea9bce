#pragma once

#include <memory>

#include "execute/observer.hpp"
#include "execute/run_options.hpp"
#include "execute/runtime.hpp"
#include "expand/case.hpp"
#include "result/result.hpp"

namespace clpipe::core {

class Instance;

/// Builds, initialises, runs and checks. It throws nothing: whatever goes wrong is in the result. After
/// an `error` with Fault::driver, the Runtime and its device must not be used again.
CaseResult run_case(Case chosen, Runtime& runtime, const RunOptions& options, Observer& observer);
/// The same for a case that has been built.
CaseResult run_case(std::unique_ptr<Instance> instance);

/// A result with the case's id, file, line and params, and the status `not_run`.
CaseResult blank_result(const Case& chosen);

}  // namespace clpipe::core
