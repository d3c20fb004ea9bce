#include "tools/plan_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "backends/backends.hpp"
#include "base/text.hpp"
#include "device/choose.hpp"
#include "execute/instance.hpp"
#include "expand/sweep_sampler.hpp"
#include "report/plan_listing.hpp"
#include "suite/documents.hpp"

namespace clpipe::core {
namespace {

std::optional<SweepPoint> first_point(const Sweep& sweep, Console& console) {
  const std::optional<std::vector<SweepPoint>> points = sweep.try_list();
  if (!points) {
    console.remark("this is a random case of a sweep that is too long to list; --case or -p chooses another");
    return SweepSampler(sweep, 0).next();
  }
  if (points->size() > 1) {
    console.remark(fmt::format("this is the first of {}; --case or -p chooses another",
                               counted(points->size(), "case")));
  }
  return points->empty() ? std::nullopt : std::optional(points->front());
}

std::vector<Case> cases_to_plan(const Documents& loaded, const PlanOptions& options,
                                const Placement& placement, Diagnostics& diagnostics, Console& console) {
  std::vector<Case> cases;
  for (const Document& document : loaded.documents) {
    const DeviceInfo& device = placement.nearest_to(placement.backend_of(document.pipeline));
    const Sweep sweep(document.pipeline, options.overrides, &device, nullptr, options.saved.cases);
    const std::optional<SweepPoint> point =
        options.id.empty() ? first_point(sweep, console) : sweep.find(options.id);
    for (const Diagnostic& warning : sweep.warnings().sorted()) diagnostics.add(warning);
    if (point) cases.push_back(sweep[*point]);
  }
  if (cases.empty() && !options.id.empty()) {
    fail_input({}, fmt::format("there is no case '{}'", options.id), {"'clpipe run --list' shows the cases"});
  }
  return cases;
}

/// Empty if the case is skipped.
std::optional<ExitStatus> plan_case(Case chosen, const Placement& placement, const PlanOptions& options,
                                    Console& console) {
  const Backend backend = placement.backend_of(chosen);
  if (!placement.has(backend)) {
    console.remark(fmt::format("{} is skipped: {}", chosen.id, placement.absence));
    return std::nullopt;
  }
  const std::unique_ptr<Device> device = open_device(placement.device_for(backend));
  Runtime runtime(*device, true);
  StepObserver silent;
  Instance instance(std::move(chosen), runtime, {}, silent);
  const CaseResult result = instance.result();
  for (const Message& message : result.messages) console.show(message);
  if (result.status == Status::skipped) {
    console.remark(fmt::format("{} is skipped: {}", result.id, result.message));
    return std::nullopt;
  }
  Terminal& terminal = console.terminal();
  if (options.source) terminal.verbatim(plan_sources(instance));
  if (result.status == Status::error) return exit_status(result.fault);
  if (options.dot) terminal.verbatim(plan_as_dot(instance));
  if (!options.dot && !options.source) {
    terminal.out(fmt::format("{} on {}\n", printable_line(result.id), device_label(result)), Ink::strong);
    terminal.out(plan_as_text(instance));
  }
  return ExitStatus::success;
}

}  // namespace

ExitStatus plan_file(const PlanOptions& options, Console& console) {
  if (options.dot && options.source)
    fail_input({}, "--dot and --source each take the whole output, so give one of them");
  const Documents loaded = load_documents({{options.path}});
  bool broken = false;
  for (const Document& document : loaded.documents) {
    for (const Diagnostic& each : document.diagnostics) console.show(Message::from(each));
    broken = broken || document.broken || !document.pipeline;
  }
  if (broken) return ExitStatus::wrong_input;
  require_declared(loaded, options.overrides);
  require_pipelines_for(options.saved, loaded);

  const std::vector<DeviceInfo> devices = list_devices();
  const Placement placement(devices, choose_devices(devices, options.device).front(),
                            {options.device, 0, options.backend, why_no_cuda()});
  Diagnostics warnings;
  std::vector<Case> cases = cases_to_plan(loaded, options, placement, warnings, console);
  for (const Diagnostic& each : warnings.sorted()) console.show(Message::from(each));
  ExitStatus status = ExitStatus::nothing_ran;
  for (Case& chosen : cases) {
    const std::optional<ExitStatus> planned = plan_case(std::move(chosen), placement, options, console);
    if (planned && (status == ExitStatus::nothing_ran || status == ExitStatus::success)) status = *planned;
  }
  return status;
}

}  // namespace clpipe::core
