#include "batch/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "batch/batch.hpp"
#include "batch/interruption.hpp"
#include "batch/shard.hpp"
#include "device/choose.hpp"
#include "report/log.hpp"

namespace clpipe::core {
namespace {

std::vector<Target> find_targets(const Suite& suite, const BatchOptions& options, WorkerPool& pool) {
  if (std::ranges::all_of(suite.documents, &SuiteDocument::broken)) return {Target()};
  std::vector<Target> targets;
  const std::vector<DeviceInfo>* devices = nullptr;
  try {
    devices = &pool.devices();
    const std::vector<size_t> chosen = choose_devices(*devices, options.device, local_rank());
    for (const size_t index : chosen) {
      const DeviceInfo& device = (*devices)[index];
      log_detail(fmt::format("using device {}: {}", index, device.name));
      const auto is_alike = [&](size_t other) { return (*devices)[other].name == device.name; };
      const bool has_twin = std::ranges::count_if(chosen, is_alike) > 1;
      targets.push_back({device, has_twin ? fmt::format("{} (device {})", device.name, index) : device.name});
    }
  } catch (const Error& error) {
    if (options.list && devices != nullptr) throw;
    if (is_interrupted()) return {Target()};
    targets.push_back({.absence = error.diagnostic()});
  }
  return targets;
}

/// Standard output gets the ids and nothing else, each once however many devices there are.
ExitStatus list_cases(const Selection& selection, const ReportFiles& reports, Console& console) {
  Terminal& terminal = console.terminal();
  RunResult run{.interrupted = is_interrupted(), .shard = selection.shard()};
  ExitStatus status = selection.size() > 0 || run.shard ? ExitStatus::success : ExitStatus::nothing_ran;
  std::unordered_set<std::string> listed;
  for (size_t position = 0; position < selection.size(); ++position) {
    const Series& series = selection.series(position);
    if (!reports.empty()) run.cases.push_back(selection.blank(position));
    if (const auto [id, is_new] = listed.insert(selection.id(position)); is_new) {
      terminal.out(printable_line(*id) + "\n");
    }
    if (!series.fault) continue;
    for (const Message& message : series.messages) terminal.diagnostic(message.rendered);
    if (status != ExitStatus::wrong_input) status = exit_status(*series.fault);
  }
  terminal.finish();
  const std::vector<Message> errors = reports.write(run);
  for (const Message& error : errors) terminal.diagnostic(error.rendered);
  return (errors.empty() && !run.interrupted) || status == ExitStatus::wrong_input ? status
                                                                                   : ExitStatus::broke;
}

}  // namespace

ExitStatus run_batch(BatchOptions options, ReportFiles& reports, Console& console,
                     FunctionRef<void(RunResult&)> review) {
  const double started_at = steady_seconds();
  if (options.run.update && options.shard && options.shard->count > 1) {
    fail_input({}, "--update cannot be used with --shard: it must see every case to know that they agree");
  }
  options.run.trace = options.run.trace || reports.has("trace");
  catch_interruptions();
  // OpenCL starts in the worker while the files load here.
  WorkerPool pool({options.command, options.jobs, options.timeout}, console.terminal());
  reports.prepare(options.shard ? options.shard->index : 1, console.terminal());
  const Suite suite = load_suite(options.paths);
  for (const SuiteFile& file : suite.files) reports.protect(file.path);
  require_declared(suite, options.overrides);

  const Selection selection(suite, find_targets(suite, options, pool), options);
  if (selection.size() == 0) console.remark(selection.why_empty());
  if (options.list) return list_cases(selection, reports, console);
  RunResult run = run_selection(selection, options, pool, console);
  review(run);
  run.seconds = steady_seconds() - started_at;
  return publish(run, reports, console, options.exit_zero);
}

ExitStatus run_batch(const BatchOptions& options, ReportFiles& reports, Console& console) {
  return run_batch(options, reports, console, [](RunResult& /*run*/) {});
}

ExitStatus publish(RunResult& run, const ReportFiles& reports, Console& console, bool exit_zero) {
  console.terminal().flush();
  const std::vector<Message> errors = reports.write(run);
  run.errors.insert(run.errors.end(), errors.begin(), errors.end());
  console.conclude(run);
  console.terminal().finish();
  return exit_zero && errors.empty() ? ExitStatus::success : exit_status(run);
}

}  // namespace clpipe::core
