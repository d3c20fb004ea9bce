#include "execute/step_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <variant>

#include "base/files.hpp"
#include "execute/fill.hpp"
#include "execute/output_capture.hpp"
#include "execute/save.hpp"

namespace clpipe::core {
namespace {

template <class T, class... Listed>
concept OneOf = (std::is_same_v<T, Listed> || ...);

}  // namespace

StepRunner::StepRunner(Workspace& workspace, const BoundCase& bound, StepObserver& observer,
                       Profiler* profiler)
    : workspace_(workspace),
      bound_(bound),
      observer_(observer),
      profiler_(profiler),
      walker_(workspace, *this, observer),
      checks_(workspace, bound),
      infos_(bound.step_count),
      launchers_(bound.step_count) {
  reset();
  if (workspace.options().sanitize) sanitizer_.emplace(workspace);
  for (const Plan::Entry& entry : workspace.plan().steps) {
    if (entry.step != nullptr) infos_[entry.step->id] = {entry.step->label, entry.step->where};
  }
}

StepRunner::~StepRunner() {
  // PoCL looks for a kernel to release from the newest back, so the other order would take quadratic time.
  for (; !launcher_order_.empty(); launcher_order_.pop_back()) launchers_[launcher_order_.back()].reset();
}

void StepRunner::reset() {
  checks_.reset();
  tables_.reset();
  outcome_ = {};
  outcome_.launched.resize(bound_.step_count);
  record_places_.assign(bound_.records.size(), std::nullopt);
  saved_places_.clear();
}

void StepRunner::run(const std::vector<Step>& steps, std::span<const Step> checks_to_come) {
  try {
    walker_.run(steps);
    set_timed(true);
    drain_before(checks_to_come);
  } catch (Error& error) {
    // A kernel's fault surfaces in whichever call next waits for the device.
    if (error.fault() == Fault::driver && last_launch_ != nullptr &&
        error.diagnostic().where.offset != last_launch_->where.offset) {
      error.add_note(fmt::format("the last kernel to be launched was in step '{}' at {}", last_launch_->label,
                                 last_launch_->where.brief()));
      error.place_at(last_launch_->where);
    }
    throw;
  }
}

/// A wait for the device is the largest cost of a tiny case, so the checks' reads share this one. Where the
/// steps are being measured, they do not.
void StepRunner::drain_before(std::span<const Step> checks) {
  Queues& queues = workspace_.queues();
  if (queues.size() > 1 || queues.has_listener() || workspace_.options().timing) return queues.drain();
  std::vector<Storage::Wanted> wanted;
  for (const Step& check : checks) {
    for (const MemoryUse& use : workspace_.plan().steps[check.id].effects.memory)
      wanted.push_back({&workspace_.storage(use.buffer), use.bytes});
  }
  Storage::drain_and_fetch(queues, wanted);
}

void StepRunner::set_timed(bool timed) {
  if (timed != untimed_.has_value()) return;
  workspace_.queues().drain();
  if (untimed_) outcome_.untimed_seconds += untimed_->seconds();
  untimed_ = timed ? std::nullopt : std::optional(Stopwatch());
}

void StepRunner::run(const Step& step, const Plan::Entry& entry) {
  if (workspace_.options().timing) set_timed(entry.timed);
  if (profiler_ != nullptr) profiler_->set_step(step.where.line(), entry.timed);
  if (const auto* kernel = std::get_if<LaunchStep>(&step.action)) {
    checks_.note_change();
    if (entry.captures_output) return launch_capturing_output(step, *kernel, entry.records_event);
    launch(step, *kernel, entry.records_event);
    return;
  }
  if (const auto* swap = std::get_if<SwapStep>(&step.action)) {
    checks_.note_change();
    workspace_.rotate(swap->buffers);
    return;
  }
  observer_.on_step(infos_[step.id]);
  workspace_.set_rereads_device(entry.effects.in_order);
  std::visit(Overloaded{
                 [&](const CopyStep& copy) {
                   checks_.note_change();
                   run_copy(workspace_, copy, entry.records_event);
                 },
                 [&](const FillStep& fill) {
                   checks_.note_change();
                   run_fill(workspace_, fill, entry.records_event);
                 },
                 [&](const SetStep& set) {
                   for (const auto& [variable, value] : set.items) {
                     workspace_.taint().begin();
                     workspace_.assign(variable, value.evaluate_warning_of_nan(workspace_), value.where());
                     workspace_.taint().assign_variable(variable.slot);
                   }
                 },
                 [&](const CheckStep& check) { checks_.run(check, [&] { return walker_.pass_of(step); }); },
                 [&](const RecordStep& values) { record(values); },
                 [&](const SaveStep& file) { save(file); },
                 [&](const AppendStep& row) {
                   const std::string path = tables_.append(row);
                   refuse_save_and_append(path);
                   checks_.note_appended(path);
                 },
                 [&](const PrintStep& line) { print(line); },
                 [](const OneOf<LaunchStep, SwapStep, GroupStep, LoopStep, StreamsStep> auto&) {},
             },
             step.action);
  workspace_.set_rereads_device(false);
}

void StepRunner::launch(const Step& step, const LaunchStep& launch, bool records_event) {
  if (workspace_.options().left_out == step.serial) return;
  observer_.on_launch(infos_[step.id]);
  std::unique_ptr<Launcher>& launcher = launchers_[step.id];
  if (!launcher) {
    launcher = std::make_unique<Launcher>(launch, workspace_, records_event);
    launcher_order_.push_back(step.id);
  }
  if (!launcher->prepare()) {
    ++outcome_.empty_launches;
    outcome_.launched[step.id] = outcome_.launched[step.id].value_or(false);
    return;
  }
  if (workspace_.options().profile)
    profiler_->set_work(evaluate_work(launch.flops, workspace_), evaluate_work(launch.bytes, workspace_));
  last_launch_ = &step;
  ++outcome_.launches;
  outcome_.launched[step.id] = true;
  if (TaintTracker& taint = workspace_.taint(); taint.has_tainted_memory()) {
    for (const KernelCall::Memory& binding : launcher->memory()) {
      if (binding.writes) taint.clear(*binding.storage);
    }
  }
  sanitizer_ ? sanitize(step, launch, *launcher) : launcher->submit();
}

void StepRunner::launch_capturing_output(const Step& step, const LaunchStep& kernel, bool records_event) {
  checks_.note_printed(capture_output([&] {
    launch(step, kernel, records_event);
    workspace_.queues().drain();
  }));
}

void StepRunner::sanitize(const Step& step, const LaunchStep& launch, Launcher& launcher) {
  std::optional<Diagnostic> fatal;
  for (Sanitizer::Finding& finding : sanitizer_->launch(launcher, launch.kernel)) {
    if (const std::string pass = walker_.pass_of(step); !pass.empty())
      finding.message += fmt::format(" ({})", pass);
    Diagnostic found{Severity::error, step.where, std::move(finding.message), std::move(finding.notes)};
    if (finding.is_fatal && !fatal) {
      fatal = std::move(found);
    } else {
      outcome_.findings.push_back(std::move(found));
    }
  }
  if (!fatal) return;
  outcome_.findings.push_back(*fatal);
  throw CaseFailure(std::move(*fatal));
}

void StepRunner::record(const RecordStep& record) {
  for (const auto& [slot, formula] : record.items) {
    workspace_.taint().begin();
    const Number value = formula.evaluate(workspace_);
    if (workspace_.options().is_compared) {
      workspace_.taint().warn_if_tainted(formula.where(), "'across' will check this");
      checks_.warn_if_unwritten(formula);
    }
    std::optional<size_t>& place = record_places_[slot];
    if (!place) {
      place = outcome_.records.size();
      outcome_.records.emplace_back(bound_.records[slot], value);
    }
    outcome_.records[*place].second = value;
    observer_.on_record(*place, bound_.records[slot], value);
  }
}

void StepRunner::save_privately(const SaveStep& save) {
  if (!bound_.reads_files || workspace_.options().timing) return;
  const std::filesystem::path path = save.path.evaluate(workspace_);
  const WrittenFile written =
      write_saved(workspace_, save, std::filesystem::temp_directory_path() / path.filename(), true);
  workspace_.redirect(real_path(path), written.staged);
}

void StepRunner::save(const SaveStep& save) {
  if (workspace_.options().private_saves) return save_privately(save);
  const std::filesystem::path path = save.path.evaluate(workspace_);
  WrittenFile written = write_saved(workspace_, save, path, false);
  const auto note = [&](const std::optional<RegionFormula>& source, const std::string& name) {
    if (!source || source->is_initial() || source->is_computed()) return checks_.forget_saved(name);
    checks_.note_saved(name, source->buffer(), source->evaluate(workspace_));
  };
  note(save.region, written.path);
  for (const SaveStep::Item& item : save.arrays) note(item.array.region(), written.path + "/" + item.name);
  const size_t place = saved_places_.try_emplace(written.path, outcome_.saved.size()).first->second;
  outcome_.saved.resize(saved_places_.size());
  outcome_.saved[place] = std::move(written);
  refuse_save_and_append(outcome_.saved[place].path);
}

void StepRunner::refuse_save_and_append(const std::string& real_path) const {
  if (!saved_places_.contains(real_path) || !tables_.writes(real_path)) return;
  fail_input({}, fmt::format("'save' and 'append' both write '{}'; give each a file of its own",
                             shown_path(real_path)));
}

void StepRunner::print(const PrintStep& print) {
  if (!kernels_print_) {
    kernels_print_ = std::ranges::any_of(
        bound_.programs, [](const auto& program) { return program.built->source().mentions("printf"); });
  }
  if (*kernels_print_) workspace_.queues().drain();
  observer_.on_print(print.text.evaluate(workspace_));
}

}  // namespace clpipe::core
