#include "tools/probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/placement.hpp"
#include "base/interruption.hpp"
#include "base/text.hpp"
#include "base/wire.hpp"
#include "device/choose.hpp"
#include "execute/runtime.hpp"
#include "result/fields.hpp"
#include "source/source_unit.hpp"
#include "suite/device_worker.hpp"
#include "tools/probe_report.hpp"

namespace clpipe::core {
namespace {

/// A compiler may take this long, whatever the limit for a kernel.
constexpr double least_seconds_to_build = 120;

struct ProbeSetup {
  /// With no files: each request names one.
  BareSource source;
  Placement placement;
  size_t size = 0;
  double timeout = 0;
  bool no_cache = false;
};

void fields(auto& visit, ProbeSetup& setup) {
  visit("source", setup.source);
  visit("placement", setup.placement);
  visit("size", setup.size);
  visit("timeout", setup.timeout);
  visit("no_cache", setup.no_cache);
}

struct ProbeRequest {
  std::string file;
  /// With no kernel, the request is for the list of them.
  ProbedKernel kernel;
  ProbeSizing sizing = ProbeSizing::flat;
};

void fields(auto& visit, ProbeRequest& request) {
  visit("file", request.file);
  visit("kernel", request.kernel);
  visit("sizing", request.sizing);
}

struct ProbeReply {
  std::vector<ProbedKernel> kernels;
  ProbeFinding finding;
  /// The whole of a build error.
  std::string rendered;
};

void fields(auto& visit, ProbeReply& reply) {
  visit("kernels", reply.kernels);
  visit("finding", reply.finding);
  visit("rendered", reply.rendered);
}

ProbeReply kernels_of(const BuiltProgram& program) {
  ProbeReply reply;
  const SourceOutline outline(program.source());
  for (const Signature& signature : program.signatures())
    reply.kernels.push_back(describe_for_probe(outline, signature));
  if (reply.kernels.empty()) {
    const std::string hidden = outline.why_kernels_are_hidden();
    reply.finding = {ProbeVerdict::build_error, hidden.empty() ? "it has no kernel" : hidden};
  }
  return reply;
}

ProbeReply answer_probe(ParentConnection& parent, WorkerDevices& devices, ProbeSetup setup,
                        const ProbeRequest& request) {
  const std::string& kernel = request.kernel.name;
  setup.source.files = {request.file};
  ProbeReply reply;
  try {
    const Backend backend = setup.placement.backend_of(setup.source.spec());
    Runtime& runtime = devices.runtime(setup.placement.device_for(backend), !setup.no_cache);
    // The build was timed when the kernels were listed, and does not count against each of them.
    if (kernel.empty()) parent.begin();
    Diagnostics warnings;
    const auto program = runtime.programs().get(setup.source.spec(), warnings).program;
    parent.begin();
    parent.status().timeout = kernel.empty() ? 0 : setup.timeout;
    if (kernel.empty()) return kernels_of(*program);
    for (const Signature& signature : program->signatures()) {
      if (signature.name != kernel) continue;
      reply.finding = probe_kernel(runtime.device(), runtime.queue(0, true), *program, signature,
                                   request.sizing, setup.size);
      return reply;
    }
    reply.finding = {ProbeVerdict::build_error, "it has no such kernel"};
  } catch (const Error& error) {
    const Location& where = error.diagnostic().where;
    reply.finding = {error.fault() == Fault::driver ? ProbeVerdict::crash : ProbeVerdict::build_error,
                     (where.file ? where.brief() + ": " : "") + error.what()};
    reply.rendered = error.diagnostic().render();
  }
  return reply;
}

/// Sends requests to workers, sends a kernel again with another sizing where that may help, and hands on the
/// replies in order.
class ProbeTasks final : public TaskSource {
 public:
  using Listener = FunctionRef<void(size_t, ProbeReply&)>;

  ProbeTasks(const ProbeSetup& setup, std::vector<ProbeRequest> requests, Listener listener)
      : setup_(std::make_shared<const std::string>(pack(setup))),
        requests_(std::move(requests)),
        listener_(listener) {}

  std::optional<Task> next() override {
    if (again_.empty() && sent_ == requests_.size()) return std::nullopt;
    const size_t task = again_.empty() ? sent_++ : again_.extract(again_.begin()).value();
    return Task{task, setup_, pack(requests_[task])};
  }
  size_t backlog() const override { return requests_.size() - sent_ + again_.size(); }
  void on_reply(uint64_t task, std::string_view reply) override { consider(task, unpack<ProbeReply>(reply)); }
  void on_loss(uint64_t task, const Loss& loss, const WorkerStatus& /*status*/) override {
    consider(task,
             {.finding = {loss.cause == Loss::Cause::timeout ? ProbeVerdict::timeout : ProbeVerdict::crash,
                          fmt::format("{} {}", requests_[task].kernel.name.empty() ? "the compiler" : "it",
                                      loss.what)}});
  }

  /// After an interruption, those that have no reply are `not_run`.
  void finish() {
    while (next_ < requests_.size()) settle(next_, {});
  }

 private:
  void consider(size_t task, ProbeReply reply) {
    ProbeRequest& request = requests_[task];
    reply.finding.sizing = request.sizing;
    const std::optional<ProbeSizing> next = next_sizing(request.kernel, reply.finding);
    if (auto earlier = tried_.extract(task)) reply.finding = fairer_finding(earlier.mapped(), reply.finding);
    if (!next || reply.finding.verdict == ProbeVerdict::ok) return settle(task, std::move(reply));
    tried_.emplace(task, std::move(reply.finding));
    request.sizing = *next;
    again_.insert(task);
  }

  void settle(size_t task, ProbeReply reply) {
    early_.emplace(task, std::move(reply));
    for (; early_.contains(next_); ++next_) listener_(next_, early_.extract(next_).mapped());
  }

  std::shared_ptr<const std::string> setup_;
  std::vector<ProbeRequest> requests_;
  Listener listener_;
  std::map<size_t, ProbeReply> early_;
  /// The findings so far of the kernels that get another try, and those of them that no worker has yet.
  std::map<size_t, ProbeFinding> tried_;
  std::set<size_t> again_;
  size_t sent_ = 0;
  size_t next_ = 0;
};

void ask_workers(ProcessPool& pool, const ProbeSetup& setup, const std::vector<ProbeRequest>& requests,
                 ProbeTasks::Listener listener) {
  ProbeTasks tasks(setup, requests, listener);
  pool.run(tasks);
  tasks.finish();
}

/// A row for each kernel, still to be run, or one for a file that does not build.
std::vector<ProbeRow> list_kernels(ProcessPool& pool, const ProbeSetup& setup,
                                   const std::vector<std::string>& files, Console& console) {
  std::vector<ProbeRequest> requests;
  requests.reserve(files.size());
  for (const std::string& file : files) requests.push_back({file});
  std::vector<ProbeRow> rows;
  ask_workers(pool, setup, requests, [&](size_t k, ProbeReply& reply) {
    for (const ProbedKernel& kernel : reply.kernels) rows.push_back({files[k], kernel});
    if (reply.kernels.empty()) rows.push_back({files[k], {}, std::move(reply.finding)});
    if (!reply.rendered.empty() && !console.is_quiet()) console.terminal().diagnostic(reply.rendered);
  });
  return rows;
}

void run_kernels(ProcessPool& pool, const ProbeSetup& setup, std::vector<ProbeRow>& rows, Console& console) {
  std::vector<ProbeRequest> requests;
  std::vector<size_t> row_of;
  size_t label_width = 0;
  for (size_t k = 0; k < rows.size(); ++k) {
    label_width = std::max(label_width, character_count(rows[k].label()));
    if (rows[k].kernel.name.empty()) continue;
    requests.push_back({rows[k].file, rows[k].kernel, rows[k].kernel.first_sizing});
    row_of.push_back(k);
  }
  size_t shown = 0;
  const auto show_up_to = [&](size_t end) {
    for (; shown < end; ++shown) {
      const ProbeVerdict verdict = rows[shown].finding.verdict;
      if (verdict == ProbeVerdict::not_run || (verdict == ProbeVerdict::ok && console.is_quiet())) continue;
      show_probe_row(rows[shown], label_width, console.terminal());
    }
    console.terminal().flush();
  };
  console.terminal().flush();
  ask_workers(pool, setup, requests, [&](size_t k, ProbeReply& reply) {
    rows[row_of[k]].finding = std::move(reply.finding);
    show_up_to(row_of[k] + 1);
  });
  show_up_to(rows.size());
}

ExitStatus publish_probe(const ProbeReport& report, const ReportFiles& reports, Console& console) {
  console.terminal().flush();
  const std::vector<Message> errors = reports.write_each([&](const ReportFormat& format, AtomicFile& file) {
    file.append(std::string_view(format.name) == "json" ? probe_json(report) : probe_csv(report));
  });
  for (const Message& error : errors) console.show(error);
  console.terminal().out(probe_summary(report) + "\n");
  if (!errors.empty() || interruption_flag()) return ExitStatus::broke;
  const auto is_ok = [](const ProbeRow& row) { return row.finding.verdict == ProbeVerdict::ok; };
  return std::ranges::all_of(report.rows, is_ok) ? ExitStatus::success : ExitStatus::failed;
}

}  // namespace

ExitStatus run_probe(const ProbeOptions& options, ReportFiles& reports, Console& console) {
  for (const std::string& file : options.source.files) {
    read_file(file, largest_source);
    reports.protect(file);
  }
  reports.prepare();
  if (reports.takes_standard_output()) console.terminal().leave_standard_output();
  catch_interruptions();
  ProbeSetup setup{.source = options.source,
                   .size = options.size,
                   .timeout = options.timeout,
                   .no_cache = options.no_cache};
  setup.source.files.clear();
  ProbeReport report{.size = options.size};
  ProcessPool pool({"probe", options.jobs, std::max(options.timeout, least_seconds_to_build),
                    [&](std::string_view text) { console.terminal().err(text); }},
                   interruption_flag());
  const std::vector<DeviceInfo> devices = devices_of(pool);
  setup.placement = {devices,
                     choose_one_device(devices, options.device),
                     {options.device, 0, options.backend, why_workers_lack_cuda(pool)}};
  report.device = setup.placement.nearest_to(setup.placement.backend_of(options.source.spec())).name;
  report.rows = list_kernels(pool, setup, options.source.files, console);
  run_kernels(pool, setup, report.rows, console);
  return publish_probe(report, reports, console);
}

void serve_probes(ParentConnection& parent) {
  WorkerDevices devices;
  while (true) {
    const ParentConnection::Request task = parent.next();
    const auto request = unpack<ProbeRequest>(task.request);
    ProbeReply reply = answer_probe(parent, devices, unpack<ProbeSetup>(task.setup), request);
    // A kernel that did not suit its payloads may have written beyond the margins.
    reply.finding.sizing = request.sizing;
    if (reply.finding.verdict == ProbeVerdict::crash || next_sizing(request.kernel, reply.finding))
      parent.reply_and_exit(pack(reply));
    parent.reply(pack(reply));
  }
}

}  // namespace clpipe::core
