#include "batch/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <future>
#include <memory>
#include <unordered_set>

#include "base/interruption.hpp"
#include "batch/batch.hpp"
#include "batch/case_files.hpp"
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

/// A sweep's axes and `where` can take any time, and nothing stops them. If they outlast an interruption, the
/// process ends here.
std::unique_ptr<Selection> select_cases(const Suite& suite, std::vector<Target> targets,
                                        const BatchOptions& options, const ReportFiles& reports,
                                        Console& console) {
  constexpr std::chrono::milliseconds patience(500);
  std::future<std::unique_ptr<Selection>> selecting = std::async([&] {
    auto selection = std::make_unique<Selection>(suite, std::move(targets), options);
    protect_case_files(*selection, reports);
    return selection;
  });
  for (bool was_interrupted = false; selecting.wait_for(patience) == std::future_status::timeout;) {
    if (!std::exchange(was_interrupted, is_interrupted())) continue;
    RunResult run{.interrupted = true};
    try {
      std::_Exit(static_cast<int>(publish(run, reports, console, options.exit_zero)));
    } catch (const Error&) {
      std::_Exit(static_cast<int>(ExitStatus::broke));
    }
  }
  return selecting.get();
}

/// Standard output gets the ids and nothing else, each once however many devices there are.
ExitStatus list_cases(const Selection& selection, const ReportFiles& reports, Console& console) {
  Terminal& terminal = console.terminal();
  RunResult run{.shard = selection.shard()};
  ExitStatus status = selection.size() > 0 || (run.shard && run.shard->cases > 0) ? ExitStatus::success
                                                                                  : ExitStatus::nothing_ran;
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
  run.interrupted = is_interrupted();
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
  if (options.ranks > 1) {
    for (const std::string& path : reports.without_shard_number())
      console.remark(
          fmt::format("each rank writes '{}'; unless each has its own, put {{shard}} in the name", path));
  }
  reports.prepare(options.shard ? options.shard->index : 1, console.terminal());
  const Suite suite = load_suite(options.paths);
  for (const SuiteFile& file : suite.files) reports.protect(file.path);
  require_declared(suite, options.overrides);

  const auto selection = select_cases(suite, find_targets(suite, options, pool), options, reports, console);
  if (selection->size() == 0) console.remark(selection->why_empty());
  if (options.list) return list_cases(*selection, reports, console);
  RunResult run = run_selection(*selection, options, pool, console);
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
  const ExitStatus status = exit_status(run);
  if (exit_zero && reports.empty() && status != ExitStatus::success)
    console.remark(
        fmt::format("--exit-zero hides exit status {}, and no report keeps it", static_cast<int>(status)));
  console.terminal().finish();
  return exit_zero && errors.empty() ? ExitStatus::success : status;
}

}  // namespace clpipe::core
