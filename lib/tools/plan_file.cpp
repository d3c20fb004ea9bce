#include "tools/plan_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "batch/suite.hpp"
#include "device/choose.hpp"
#include "opencl/devices.hpp"
#include "report/plan_listing.hpp"

namespace clpipe::core {
namespace {

std::vector<Case> cases_to_plan(const Suite& suite, const PlanOptions& options, const DeviceInfo& device,
                                Diagnostics& diagnostics, Console& console) {
  std::vector<Case> cases;
  for (const SuiteDocument& document : suite.documents) {
    const Sweep sweep(document.pipeline, options.overrides, &device, diagnostics);
    if (options.id.empty() && sweep.size() > 0) cases.push_back(sweep[0]);
    if (options.id.empty() && sweep.size() > 1) {
      console.remark(fmt::format("this is the first of {}; --case or -p chooses another",
                                 counted(sweep.size(), "case")));
    }
    for (size_t k = 0; !options.id.empty() && k < sweep.size(); ++k) {
      if (sweep[k].id == options.id) cases.push_back(sweep[k]);
    }
  }
  if (cases.empty() && !options.id.empty()) {
    fail_input({}, fmt::format("there is no case '{}'", options.id), {"'clpipe run --list' shows the cases"});
  }
  return cases;
}

/// Empty if the case is skipped.
std::optional<ExitStatus> plan_case(Case chosen, Runtime& runtime, const PlanOptions& options,
                                    Console& console) {
  Observer silent;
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
    terminal.out(fmt::format("{} on {}\n", printable_line(result.id), result.device), Ink::strong);
    terminal.out(plan_as_text(instance));
  }
  return ExitStatus::success;
}

}  // namespace

ExitStatus plan_file(const PlanOptions& options, Console& console) {
  if (options.dot && options.source)
    fail_input({}, "--dot and --source each take the whole output, so give one of them");
  const Suite suite = load_suite({options.path});
  bool broken = false;
  for (const SuiteDocument& document : suite.documents) {
    for (const Diagnostic& each : document.diagnostics) console.show(Message::from(each));
    broken = broken || document.broken || !document.pipeline;
  }
  if (broken) return ExitStatus::wrong_input;
  require_declared(suite, options.overrides);

  const std::unique_ptr<Device> device =
      open_opencl_device(choose_devices(list_opencl_devices(), options.device).front());
  Runtime runtime(*device, true);
  Diagnostics warnings;
  std::vector<Case> cases = cases_to_plan(suite, options, device->info(), warnings, console);
  for (const Diagnostic& each : warnings.sorted()) console.show(Message::from(each));
  ExitStatus status = ExitStatus::nothing_ran;
  for (Case& chosen : cases) {
    const std::optional<ExitStatus> planned = plan_case(std::move(chosen), runtime, options, console);
    if (planned && (status == ExitStatus::nothing_ran || status == ExitStatus::success)) status = *planned;
  }
  return status;
}

}  // namespace clpipe::core
