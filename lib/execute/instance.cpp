#include "execute/instance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <new>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "bind/bind.hpp"
#include "execute/fill.hpp"
#include "execute/run_case.hpp"
#include "execute/step_runner.hpp"
#include "result/verdict.hpp"

namespace clpipe::core {
namespace {

std::vector<Queue*> queues_for(const Plan& plan, Runtime& runtime, bool timed) {
  std::vector<Queue*> queues;
  for (size_t k = 0; k < plan.queues.size(); ++k) queues.push_back(&runtime.queue(k, timed));
  return queues;
}

}  // namespace

struct Instance::Running {
  explicit Running(Instance& of)
      : profiler(of.options_.trace || of.options_.profile
                     ? std::make_unique<Profiler>(of.plan_.queues, of.options_.trace)
                     : nullptr),
        queues(of.runtime_.device().info(), queues_for(of.plan_, of.runtime_, profiler != nullptr),
               profiler.get()),
        workspace(of.declarations_, of.bound_, of.plan_, of.runtime_, queues, of.options_),
        steps(workspace, of.bound_, of.observer(), profiler.get()) {}

  std::unique_ptr<Profiler> profiler;
  Queues queues;
  Workspace workspace;
  StepRunner steps;
};

Instance::Instance(Case chosen, Runtime& runtime, const RunOptions& options, StepObserver& observer)
    : case_(std::move(chosen)),
      runtime_(runtime),
      options_(options),
      observer_(observer),
      declarations_(case_, &runtime.device().info(), diagnostics_, observer.time_limit()) {
  declarations_.use_python(*this);
  stage(Phase::build, seconds_.build, [&] { bind(); });
}

Instance::~Instance() = default;

void Instance::bind() {
  const std::optional<std::string> unmet = unmet_requirement(declarations_);
  if (unmet && !diagnostics_.has_errors()) {
    skipped_ = "requires " + *unmet;
    return;
  }
  if (const std::optional<double> seconds = timeout_of(declarations_)) observer_.on_timeout(*seconds);
  bound_ = bind_case(declarations_, &runtime_.programs());
  if (diagnostics_.has_errors() || case_.pipeline->broken) throw Unresolved();
  // Kernels can meet in a program's own variables, where no argument shows it.
  const bool keeps_state =
      std::ranges::any_of(bound_.programs, [](const auto& each) { return each.built->keeps_state(); });
  plan_ = schedule(bound_, {declarations_.memory().size(), runtime_.device().info().alignment,
                            options_.sanitize || keeps_state});
}

NpyBytes Instance::call_python(const PythonCall& call) {
  // Among the steps, a hang is placed at the step that makes the call. Elsewhere the call stands for one.
  const bool stands_for_step = phase_ != Phase::steps;
  if (stands_for_step) {
    observer_.on_step(
        python_steps_[{call.function, call.where.offset}] = {"python " + call.function, call.where});
  }
  NpyBytes result =
      runtime_.references().call(call, {[this](std::string_view line) { observer_.on_print(line); },
                                        [this] { declarations_.check_time_limit(); }});
  if (stands_for_step) observer_.on_phase(phase_);
  return result;
}

bool Instance::stage(Phase phase, double& seconds, FunctionRef<void()> work) {
  if (!can_go_on()) return false;
  phase_ = phase;
  observer_.on_phase(phase);
  const Stopwatch stopwatch;
  const auto guarded = [&](FunctionRef<void()> action) {
    try {
      action();
    } catch (const Error& error) {
      diagnostics_.add(error.diagnostic());
      fault_ = error.fault();
    } catch (const CaseFailure& failure) {
      failure_ = failure.diagnostic;
    } catch (const Unresolved&) {
      fault_ = Fault::input;
    } catch (const std::bad_alloc&) {
      diagnostics_.error(case_.pipeline->where, "out of memory on the host");
      fault_ = Fault::run;
    } catch (const std::exception& unexpected) {
      diagnostics_.error(case_.pipeline->where, fmt::format("internal error: {}", unexpected.what()));
      fault_ = Fault::driver;
    }
  };
  guarded(work);
  // What a stopped case has left in flight may still crash or print, and that belongs to this case.
  if (!can_go_on() && running_ && fault_ != Fault::driver) {
    guarded([&] {
      running_->queues.current().note_pass(0, true);
      running_->queues.drain();
    });
  }
  seconds += stopwatch.seconds();
  return can_go_on();
}

void Instance::clear_results() {
  failure_.reset();
  seconds_ = {.build = seconds_.build};
  if (!running_) return;
  running_->steps.reset();
  running_->queues.counts() = {};
  if (running_->profiler) running_->profiler->reset();
}

bool Instance::initialise() {
  if (running_) clear_results();
  return stage(Phase::init, seconds_.init, [&] {
    if (running_) {
      running_->workspace.reset();
    } else {
      running_ = std::make_unique<Running>(*this);
    }
    initialise_memory(running_->workspace);
  });
}

bool Instance::run_steps() {
  stage(Phase::init, seconds_.init, [&] {
    ready_memory_for_steps(running_->workspace);
    running_->queues.drain();
  });
  if (!can_go_on()) return false;
  const double left_out = seconds_.steps - running_->steps.outcome().untimed_seconds;
  stage(Phase::steps, seconds_.steps, [&] { running_->steps.run_steps(); });
  timed_seconds_ = seconds_.steps - running_->steps.outcome().untimed_seconds - left_out;
  return can_go_on();
}

bool Instance::verify() {
  return stage(Phase::verify, seconds_.verify, [&] { running_->steps.run_final_checks(); });
}

std::vector<KernelTime> Instance::kernel_times() const {
  return running_ && running_->profiler ? running_->profiler->kernel_times() : std::vector<KernelTime>();
}

Instance::PoisonRisk Instance::poison_risk() const {
  if (!running_ || !running_->workspace.poison().has_given_integers()) return PoisonRisk::none;
  return running_->steps.checks().golden_files().holds_poison() ? PoisonRisk::seen : PoisonRisk::possible;
}

Workspace* Instance::workspace() { return running_ ? &running_->workspace : nullptr; }

CaseResult Instance::result() {
  CaseResult result = blank_result(case_);
  result.device = runtime_.device().info().name;
  result.backend = runtime_.device().info().backend;
  result.seconds = seconds_;
  result.counts.builds = bound_.builds;
  Diagnostics all = diagnostics_;
  if (std::optional<Diagnostic> failure = failure_) {
    failure->notes.insert(failure->notes.end(), bound_.hints.begin(), bound_.hints.end());
    all.add(*failure);
  }
  if (running_) {
    const StepRunner::Outcome& outcome = running_->steps.outcome();
    const Queues::Counts& moved = running_->queues.counts();
    result.counts = {bound_.builds,          outcome.launches,
                     outcome.empty_launches, moved.cross_stream_waits,
                     moved.bytes_to_device,  moved.bytes_to_host};
    result.checks = running_->steps.checks().results();
    result.records = outcome.records;
    result.written = outcome.saved;
    running_->steps.tables().add_to(result);
    std::map<size_t, LaunchTally> tallies;
    for (size_t id = 0; id < outcome.launched.size(); ++id) {
      if (!outcome.launched[id]) continue;
      const Step& step = *plan_.steps[id].step;
      const LaunchTally tally{step.serial, step.where.offset, step.where.length, step.label};
      tallies.try_emplace(step.serial, tally).first->second.launched |= *outcome.launched[id];
    }
    for (const auto& [serial, tally] : tallies) result.launch_tallies.push_back(tally);
    for (const Diagnostic& finding : outcome.findings) all.add(finding);
    for (const std::filesystem::path& input : running_->workspace.inputs())
      result.inputs.push_back(real_path(input));
    if (options_.trace) result.timeline = running_->profiler->timeline();
  }
  for (const Diagnostic& diagnostic : all.sorted()) result.messages.push_back(Message::from(diagnostic));
  judge(result);
  if (!case_.pipeline->broken) skip_if_caused_by(Cause::unsupported, result);
  if (options_.strict) fail_on_warning(result);
  if (!running_ || !options_.update) return result;
  GoldenUpdate& golden_files = running_->steps.checks().golden_files();
  if (result.status == Status::passed) {
    for (WrittenFile& file : golden_files.take()) result.written.push_back(std::move(file));
  } else if (!golden_files.empty()) {
    result.message += "; --update wrote nothing for this case";
  }
  return result;
}

void Instance::judge(CaseResult& result) const {
  const auto conclude = [&](Status status, std::string message) {
    result.status = status;
    result.message = std::move(message);
  };
  const auto error = std::ranges::find(result.messages, Severity::error, &Message::severity);

  if (fault_) {
    result.fault = *fault_;
    return conclude(Status::error,
                    error != result.messages.end() ? error->text : "the pipeline has mistakes");
  }
  if (skipped_) return conclude(Status::skipped, *skipped_);
  if (!running_) return;

  const auto first_failed = std::ranges::find(result.checks, Status::failed, &CheckResult::status);
  if (first_failed != result.checks.end() && !bound_.bound_by_name.empty()) {
    std::vector<std::string> kernels;
    for (const auto& [kernel, names] : bound_.bound_by_name)
      kernels.push_back(kernel + ": " + join({names.begin(), names.end()}, ", "));
    first_failed->explanation.push_back("arguments bound by their own names: " + join(kernels, "; "));
  }
  if (first_failed != result.checks.end())
    first_failed->explanation.insert(first_failed->explanation.end(), bound_.hints.begin(),
                                     bound_.hints.end());
  const auto failed = std::ranges::count(result.checks, Status::failed, &CheckResult::status);
  const std::optional<std::string>& xfail = bound_.xfail;
  if (!running_->steps.outcome().findings.empty()) return conclude(Status::failed, error->text);
  if (!xfail && failure_) return conclude(Status::failed, failure_->message);
  if (!xfail && failed > 0)
    return conclude(Status::failed, fmt::format("{} of {} checks failed", failed, result.checks.size()));
  if (xfail && (failure_ || failed > 0)) return conclude(Status::xfailed, *xfail);
  if (xfail) return conclude(Status::failed, fmt::format("marked xfail ({}), but no check failed", *xfail));

  result.unchecked =
      !running_->steps.checks().has_looked() && !(options_.is_compared && !result.records.empty());
  if (result.unchecked && options_.strict)
    return conclude(Status::failed, "unchecked, with --strict: no check looked at anything");
  conclude(Status::passed, result.unchecked ? "no check looked at anything" : "");
}

}  // namespace clpipe::core
