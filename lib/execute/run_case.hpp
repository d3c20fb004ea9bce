#pragma once

#include <memory>
#include <optional>

#include "execute/run_options.hpp"
#include "execute/runtime.hpp"
#include "execute/step_observer.hpp"
#include "expand/case.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// Builds, initialises, runs and checks. It throws nothing: whatever goes wrong is in the result. After
/// an `error` with Fault::driver, the Runtime and its device must not be used again.
CaseResult run_case(Case chosen, Runtime& runtime, const RunOptions& options, StepObserver& observer);
/// A repetition of a case for `--mutate`.
struct Mutant {
  /// The Step::serial of the `run` step that is left out. With none, it shows whether the case can be
  /// repeated.
  std::optional<size_t> left_out;
  /// Its time limit, which starts once its kernels are built.
  double seconds = 0;
};

/// Like `run_case`, but it replaces no file, and only its checks can fail it.
CaseResult run_mutant(Case chosen, const Mutant& mutant, Runtime& runtime, const RunOptions& options,
                      StepObserver& observer);

/// A result with the case's id, file, line and params, and the status `not_run`.
CaseResult blank_result(const Case& chosen);

}  // namespace clpipe::core
