#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "execute/profiler.hpp"
#include "execute/run_options.hpp"
#include "execute/runtime.hpp"
#include "execute/step_observer.hpp"
#include "expand/declarations.hpp"
#include "result/result.hpp"
#include "schedule/plan.hpp"

namespace clpipe::core {

class Workspace;

/// One case, built and bound on a device. Nothing here throws for a fault of the case: the stage that meets
/// one returns false, as do the later stages, and `result` tells of it.
class Instance final : private PythonCaller {
 public:
  /// Tests `requires`, builds the kernels, binds and schedules. The runtime and the observer must outlive it.
  Instance(Case chosen, Runtime& runtime, const RunOptions& options, StepObserver& observer);
  Instance(const Instance&) = delete;
  ~Instance() override;

  /// Nothing has skipped or stopped it.
  bool can_go_on() const { return !skipped_ && !fault_ && !failure_; }

  /// Starts afresh: memory gets its initial contents, variables are unset, and results are forgotten.
  bool initialise();
  /// Runs the steps on memory as it is, and returns when every queue has drained.
  bool run_steps();
  /// Runs the top-level `verify`.
  bool verify();
  /// Forgets results, counts and a failure to converge, but keeps memory and variables.
  void clear_results();

  /// What has been found so far. It hands over the files that `--update` has staged.
  CaseResult result();

  /// Of the last `run_steps`; see RunOptions::timing and RunOptions::profile.
  double timed_seconds() const { return timed_seconds_; }
  std::vector<KernelTime> kernel_times() const;
  /// Whether the files that `--update` has staged may come from integer poison, or hold a value equal to it.
  enum class PoisonRisk : uint8_t { none, possible, seen };
  PoisonRisk poison_risk() const;

  const Case& chosen() const { return case_; }
  Runtime& runtime() { return runtime_; }
  const RunOptions& options() const { return options_; }
  StepObserver& observer() { return observer_; }
  Declarations& declarations() { return declarations_; }
  /// These two are empty unless the case was bound with no mistake.
  const BoundCase& bound() const { return bound_; }
  const Plan& plan() const { return plan_; }
  /// Null until the case has been initialised.
  Workspace* workspace();

 private:
  struct Running;

  bool stage(Phase phase, double& seconds, FunctionRef<void()> work);
  void bind();
  NpyBytes call_python(const PythonCall& call) override;
  void judge(CaseResult& result) const;

  Case case_;
  Runtime& runtime_;
  RunOptions options_;
  StepObserver& observer_;
  Diagnostics diagnostics_;
  Declarations declarations_;
  BoundCase bound_;
  Plan plan_;
  std::unique_ptr<Running> running_;

  Phase phase_ = Phase::build;
  /// What the observer is told of each Python function that is called.
  std::map<std::pair<std::string, uint32_t>, StepInfo> python_steps_;

  std::optional<std::string> skipped_;
  std::optional<Fault> fault_;
  std::optional<Diagnostic> failure_;
  Seconds seconds_;
  double timed_seconds_ = 0;
};

}  // namespace clpipe::core
