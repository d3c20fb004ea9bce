#include "execute/run_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "base/files.hpp"
#include "execute/instance.hpp"

namespace clpipe::core {
namespace {

CaseResult run_to_end(Instance& instance) {
  instance.initialise();
  instance.run_steps();
  instance.verify();
  return instance.result();
}

CaseResult run_once(const Case& chosen, Runtime& runtime, const RunOptions& options, StepObserver& observer) {
  Instance instance(chosen, runtime, options, observer);
  return run_to_end(instance);
}

void drop_staged(CaseResult& result) {
  for (const WrittenFile& file : result.written) AtomicFile::discard_staged(file.staged);
  std::erase_if(result.written, is_staged);
}

/// Hears only what a worker needs in order to time a run and to place its crash.
class QuietObserver final : public StepObserver {
 public:
  explicit QuietObserver(StepObserver& inner) : inner_(inner) { inner.on_repetition(); }

  void on_phase(Phase phase) override { inner_.on_phase(phase); }
  void on_step(const StepInfo& step) override { inner_.on_step(step); }
  void on_launch(const StepInfo& step) override { inner_.on_launch(step); }

 private:
  StepObserver& inner_;
};

/// Runs the case again, and names a file of `first` that would not get the same bytes. A driver's error
/// replaces `first`.
std::optional<std::string> file_that_changes(CaseResult& first, const Case& chosen, Runtime& runtime,
                                             RunOptions options, StepObserver& observer) {
  QuietObserver quiet(observer);
  options.private_saves = true;
  CaseResult again = run_once(chosen, runtime, options, quiet);
  const auto changed = std::ranges::find_if(first.written, [&](const WrittenFile& file) {
    return is_staged(file) && std::ranges::none_of(again.written, [&](const WrittenFile& other) {
             return other.path == file.path && other.digest == file.digest;
           });
  });
  drop_staged(again);
  if (again.status != Status::error || again.fault != Fault::driver) {
    return changed == first.written.end() ? std::nullopt : std::optional(changed->path);
  }
  drop_staged(first);
  first = std::move(again);
  return std::nullopt;
}

/// Integer poison is a value that a kernel may well write, and arithmetic on it leaves no mark. So a result
/// is known to come from unwritten memory only because it changes with other poison, and not without.
void refuse_unwritten(CaseResult& result, std::unique_ptr<Instance> first) {
  const bool has_seen_poison = first->poison_risk() == Instance::PoisonRisk::seen;
  const Case chosen = first->chosen();
  const RunOptions options = first->options();
  Runtime& runtime = first->runtime();
  StepObserver& observer = first->observer();
  // The device may not hold the case's memory twice.
  first.reset();
  RunOptions salted = options;
  salted.poison_salt += chosen.pipeline->memory.size();
  const std::optional<std::string> path = file_that_changes(result, chosen, runtime, salted, observer);
  if (!path) return;
  const bool varies_anyway =
      !has_seen_poison && file_that_changes(result, chosen, runtime, options, observer);
  if (varies_anyway || result.status == Status::error) return;
  result.status = Status::failed;
  result.message = fmt::format(
      "--update will not write '{}': it holds, or is computed from, elements that look unwritten", *path);
  result.messages.push_back(Message::from({Severity::error, chosen.pipeline->where, result.message}));
  drop_staged(result);
}

}  // namespace

CaseResult blank_result(const Case& chosen) {
  const Pipeline& pipeline = *chosen.pipeline;
  CaseResult result{.id = chosen.id, .file = pipeline.path.string(), .line = pipeline.where.line()};
  result.params.reserve(chosen.settings.size());
  for (const Setting& setting : chosen.settings) result.params.emplace_back(setting.name, setting.shown);
  return result;
}

CaseResult run_case(Case chosen, Runtime& runtime, const RunOptions& options, StepObserver& observer) {
  auto instance = std::make_unique<Instance>(std::move(chosen), runtime, options, observer);
  CaseResult result = run_to_end(*instance);
  if (instance->poison_risk() != Instance::PoisonRisk::none &&
      std::ranges::any_of(result.written, is_staged)) {
    refuse_unwritten(result, std::move(instance));
  }
  return result;
}

CaseResult run_mutant(Case chosen, const Mutant& mutant, Runtime& runtime, const RunOptions& options,
                      StepObserver& observer) {
  Instance instance(std::move(chosen), runtime,
                    {.host_checks = options.host_checks, .private_saves = true, .left_out = mutant.left_out},
                    observer);
  observer.on_repetition();
  observer.on_timeout(mutant.seconds);
  return run_to_end(instance);
}

}  // namespace clpipe::core
