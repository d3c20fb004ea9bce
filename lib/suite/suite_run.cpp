#include "suite/suite_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/backends.hpp"
#include "base/log.hpp"
#include "device/choose.hpp"
#include "result/verdict.hpp"
#include "suite/case_groups.hpp"
#include "suite/device_worker.hpp"
#include "suite/empty_launches.hpp"
#include "suite/listed_cases.hpp"
#include "suite/mutation.hpp"
#include "suite/run_files.hpp"

namespace clpipe::core {
namespace {

void refuse_conflicting_options(const SuiteOptions& options) {
  if (options.run.update && options.shard && options.shard->count > 1) {
    fail_input({}, "--update cannot be used with --shard: it must see every case to know that they agree");
  }
  if (options.sample > 0 && !options.ids.empty())
    fail_input({}, "--sample cannot be used with --case; leave one out");
  if (options.run.update && options.mutate) {
    fail_input({},
               "--update cannot be used with --mutate: it writes the golden files in place of checking "
               "against them");
  }
}

void note_doubts_about(const ShardChoice& shard, const ReportFiles& reports, Observer& observer) {
  if (shard.is_lone_task) {
    observer.on_note(
        fmt::format("this job array has one task, so --shard auto is {}/{}; to redo one task of a larger "
                    "array, give --shard K/N",
                    shard.index, shard.count));
  }
  if (shard.ranks == 1) return;
  for (const std::string& path : reports.without_shard_number())
    observer.on_note(
        fmt::format("each rank writes '{}'; unless each has its own, put {{shard}} in the name", path));
}

/// A listing succeeds if every pipeline gives its cases.
ExitStatus status_of_listing(const RunResult& run) {
  const auto has_error = [](const CaseResult& result) { return result.status == Status::error; };
  if (run.interrupted || !run.errors.empty() || std::ranges::any_of(run.cases, has_error))
    return exit_status(run);
  return !run.cases.empty() || (run.shard && run.shard->cases > 0) ? ExitStatus::success
                                                                   : ExitStatus::nothing_ran;
}

}  // namespace

SuiteRun::SuiteRun(SuiteOptions options, ReportFiles reports, const std::atomic<bool>& cancelled,
                   Observer& observer, ProcessPool* workers)
    : options_(std::move(options)),
      reports_(std::move(reports)),
      cancelled_(cancelled),
      observer_(observer),
      limit_(options_.timeout, cancelled),
      own_pool_({options_.command, options_.jobs, options_.timeout,
                 [&observer](std::string_view text) { observer.on_log(text); }},
                cancelled),
      pool_(workers != nullptr ? *workers : own_pool_) {
  refuse_conflicting_options(options_);
  options_.backend = asked_or_preset(options_.backend);
  options_.run.trace = options_.run.trace || reports_.has("trace");
  if (options_.shard) note_doubts_about(*options_.shard, reports_, observer);
  reports_.prepare(options_.shard ? options_.shard->index : 1);
  documents_ = load_documents(options_.sources);
  for (const PipelineFile& file : documents_.files) {
    reports_.protect(file.path);
    for (const std::string& included : file.includes) reports_.protect(included);
  }
  reports_.protect(options_.saved.path, "list of cases");
  require_declared(documents_, options_.overrides);
  require_pipelines_for(options_.saved, documents_);
}

std::vector<Target> SuiteRun::find_targets(bool is_listing) {
  if (std::ranges::all_of(documents_.documents, &Document::broken)) return {Target()};
  std::vector<DeviceInfo> devices;
  std::vector<size_t> chosen;
  try {
    devices = devices_of(pool_);
    chosen = choose_devices(devices, options_.device, local_rank());
  } catch (Error& error) {
    if (!devices.empty()) {
      for (std::string& problem : driver_load_problems()) error.add_note(std::move(problem));
    }
    if (is_listing && !devices.empty()) throw;
    if (cancelled_) return {Target()};
    return {{.absence = error.diagnostic(), .is_optional = is_listing}};
  }
  std::vector<Target> targets;
  for (const size_t index : chosen) {
    const DeviceInfo& device = devices[index];
    log_detail("using device {}: {}", index, device.name);
    const bool has_twin =
        std::ranges::count(chosen, device.name, [&](size_t other) { return devices[other].name; }) > 1;
    targets.push_back({device, has_twin ? fmt::format("{} (device {})", device.name, index) : device.name});
    targets.back().placement = {
        devices, index, {options_.device, local_rank(), options_.backend, why_workers_lack_cuda(pool_)}};
  }
  return targets;
}

CaseList SuiteRun::choose_cases(CaseSpace& space) {
  CaseList list = list_cases(space);
  protect_case_files(space, list.cases, reports_);
  if (list.cases.empty()) observer_.on_note(list.why_empty);
  return list;
}

clpipe::Run SuiteRun::run() {
  CaseSpace space(documents_, find_targets(false), options_, limit_);
  RunLog log(space, observer_);
  if (options_.search) return publish(options_.search(log, pool_, reports_, cancelled_));
  CaseList list = choose_cases(space);
  if (list.shard && reports_.has("json")) list.shard->inputs = digest_inputs(space, list.cases);

  EmptyLaunchAudit audit(space, list);
  GroupJudge groups(space, limit_);
  log.set_audit([&](size_t position) {
    audit.see(position, log.result(position));
    groups.see(log.ref(position), log.result(position));
  });
  log.expect(list.cases.size());
  for (const CaseRef ref : list.cases) log.add(ref);
  ListedCases cases(log);
  const bool was_cancelled_early = cancelled_;
  run_jobs(cases, pool_, log);
  if (options_.mutate && !log.is_broken_off()) {
    Mutation mutation(log);
    run_jobs(mutation, pool_, log);
  }

  const std::shared_ptr<detail::RunState> state = log.finish(cancelled_);
  state->result.interrupted = state->result.interrupted || was_cancelled_early;
  state->result.shard = std::move(list.shard);
  if (options_.review) options_.review(state->result);
  return publish(state);
}

clpipe::Run SuiteRun::list() {
  CaseSpace space(documents_, find_targets(true), options_, limit_);
  const CaseList list = choose_cases(space);
  const auto state = std::make_shared<detail::RunState>();
  state->result.cases.reserve(list.cases.size());
  for (const CaseRef ref : list.cases) state->result.cases.push_back(space.blank(ref));
  state->result.interrupted = cancelled_;
  state->result.shard = list.shard;
  clpipe::Run run = publish(state);
  state->status = status_of_listing(state->result);
  return run;
}

clpipe::Run SuiteRun::publish(std::shared_ptr<detail::RunState> state) const {
  RunResult& result = state->result;
  result.seconds = stopwatch_.seconds();
  const std::vector<Message> errors = reports_.write(result);
  result.errors.insert(result.errors.end(), errors.begin(), errors.end());
  state->reports_written = errors.empty();
  state->status = exit_status(result);
  return clpipe::Run(std::move(state));
}

}  // namespace clpipe::core
