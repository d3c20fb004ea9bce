#include "tools/probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/interruption.hpp"
#include "base/text.hpp"
#include "batch/worker_pool.hpp"
#include "device/choose.hpp"
#include "execute/runtime.hpp"
#include "program/source_unit.hpp"
#include "result/wire.hpp"
#include "tools/probe_report.hpp"

namespace clpipe::core {
namespace {

/// A compiler may take this long, whatever the limit for a kernel.
constexpr double least_seconds_to_build = 120;

struct ProbeSetup {
  /// With no files: each request names one.
  BareSource source;
  DeviceInfo device;
  size_t size = 0;
  bool no_cache = false;
};

void fields(auto& visit, ProbeSetup& setup) {
  visit("source", setup.source);
  visit("device", setup.device);
  visit("size", setup.size);
  visit("no_cache", setup.no_cache);
}

/// A file, and one of its kernels. With no kernel, it asks for their names.
using ProbeRequest = std::pair<std::string, std::string>;

struct ProbeReply {
  std::vector<std::string> kernels;
  ProbeFinding finding;
  /// The whole of a build error.
  std::string rendered;
};

void fields(auto& visit, ProbeReply& reply) {
  visit("kernels", reply.kernels);
  visit("finding", reply.finding);
  visit("rendered", reply.rendered);
}

ProbeReply answer_probe(WorkerLink& link, ProbeSetup setup, const ProbeRequest& request) {
  const auto& [file, kernel] = request;
  setup.source.files = {file};
  ProbeReply reply;
  try {
    Runtime& runtime = link.runtime(setup.device, !setup.no_cache);
    // The build was timed when the kernels were listed, and does not count against each of them.
    if (kernel.empty()) link.begin();
    Diagnostics warnings;
    const auto program = runtime.programs().get(setup.source.spec(), warnings).program;
    link.begin();
    for (const Signature& signature : program->signatures()) {
      if (kernel.empty()) reply.kernels.push_back(signature.name);
      if (signature.name != kernel) continue;
      reply.finding = probe_kernel(runtime.device(), runtime.queue(0, true), *program, signature, setup.size);
      return reply;
    }
    if (reply.kernels.empty()) reply.finding = {ProbeVerdict::build_error, "it has no such kernel"};
    if (reply.kernels.empty() && kernel.empty()) reply.finding.reason = "it has no kernel";
  } catch (const Error& error) {
    const Location& where = error.diagnostic().where;
    reply.finding = {error.fault() == Fault::driver ? ProbeVerdict::crash : ProbeVerdict::build_error,
                     (where.file ? where.brief() + ": " : "") + error.what()};
    reply.rendered = error.diagnostic().render();
  }
  return reply;
}

/// Sends requests to workers, and hands on the replies in order.
class ProbeTasks final : public Tasks {
 public:
  using Listener = FunctionRef<void(size_t, ProbeReply&)>;

  ProbeTasks(const ProbeSetup& setup, const std::vector<ProbeRequest>& requests, Listener listener)
      : setup_(pack(setup)), requests_(requests), listener_(listener) {}

  size_t count() const override { return requests_.size(); }
  std::string setup(size_t /*task*/) const override { return setup_; }
  std::string request(size_t task) const override { return pack(requests_[task]); }
  void on_reply(size_t task, std::string_view reply) override { settle(task, unpack<ProbeReply>(reply)); }

  void on_loss(size_t task, const Loss& loss) override {
    const std::string_view stage = requests_[task].second.empty() ? "the compiler" : "it";
    // The loss speaks of a pipeline's case and its stage.
    std::string_view what = loss.message.text;
    if (what.starts_with("the case ")) what.remove_prefix(std::string_view("the case ").size());
    settle(task, {.finding = {loss.timed_out ? ProbeVerdict::timeout : ProbeVerdict::crash,
                              fmt::format("{} {}", stage, what.substr(0, what.find(" while ")))}});
  }

  /// After an interruption, those that have no reply are `not_run`.
  void finish() {
    while (next_ < count()) settle(next_, {});
  }

 private:
  void settle(size_t task, ProbeReply reply) {
    early_.emplace(task, std::move(reply));
    for (; early_.contains(next_); ++next_) listener_(next_, early_.extract(next_).mapped());
  }

  std::string setup_;
  const std::vector<ProbeRequest>& requests_;
  Listener listener_;
  std::map<size_t, ProbeReply> early_;
  size_t next_ = 0;
};

void ask_workers(WorkerPool& pool, const ProbeSetup& setup, const std::vector<ProbeRequest>& requests,
                 ProbeTasks::Listener listener) {
  ProbeTasks tasks(setup, requests, listener);
  pool.run(tasks);
  tasks.finish();
}

/// A row for each kernel, still to be run, or one for a file that does not build.
std::vector<ProbeRow> list_kernels(WorkerPool& pool, const ProbeSetup& setup,
                                   const std::vector<std::string>& files, Console& console) {
  std::vector<ProbeRequest> requests;
  requests.reserve(files.size());
  for (const std::string& file : files) requests.emplace_back(file, "");
  std::vector<ProbeRow> rows;
  ask_workers(pool, setup, requests, [&](size_t k, ProbeReply& reply) {
    for (const std::string& kernel : reply.kernels) rows.push_back({files[k], kernel});
    if (reply.kernels.empty()) rows.push_back({files[k], "", std::move(reply.finding)});
    if (!reply.rendered.empty() && !console.is_quiet()) console.terminal().diagnostic(reply.rendered);
  });
  return rows;
}

void run_kernels(const ProbeOptions& options, const ProbeSetup& setup, std::vector<ProbeRow>& rows,
                 Console& console) {
  std::vector<ProbeRequest> requests;
  std::vector<size_t> row_of;
  size_t label_width = 0;
  for (size_t k = 0; k < rows.size(); ++k) {
    label_width = std::max(label_width, character_count(rows[k].label()));
    if (rows[k].kernel.empty()) continue;
    requests.emplace_back(rows[k].file, rows[k].kernel);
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
  if (!requests.empty()) {
    WorkerPool pool({"probe", options.jobs, options.timeout}, console.terminal());
    ask_workers(pool, setup, requests, [&](size_t k, ProbeReply& reply) {
      rows[row_of[k]].finding = std::move(reply.finding);
      show_up_to(row_of[k] + 1);
    });
  }
  show_up_to(rows.size());
}

ExitStatus publish_probe(const ProbeReport& report, const ReportFiles& reports, Console& console) {
  console.terminal().flush();
  const std::vector<Message> errors = reports.write_each([&](const ReportFormat& format, AtomicFile& file) {
    file.append(std::string_view(format.name) == "json" ? probe_json(report) : probe_csv(report));
  });
  for (const Message& error : errors) console.show(error);
  console.terminal().out(probe_summary(report) + "\n");
  if (!errors.empty() || is_interrupted()) return ExitStatus::broke;
  const auto is_ok = [](const ProbeRow& row) { return row.finding.verdict == ProbeVerdict::ok; };
  return std::ranges::all_of(report.rows, is_ok) ? ExitStatus::success : ExitStatus::failed;
}

}  // namespace

ExitStatus run_probe(const ProbeOptions& options, ReportFiles& reports, Console& console) {
  for (const std::string& file : options.source.files) {
    read_file(file, largest_source);
    reports.protect(file);
  }
  reports.prepare(1, console.terminal());
  catch_interruptions();
  ProbeSetup setup{.source = options.source, .size = options.size, .no_cache = options.no_cache};
  setup.source.files.clear();
  ProbeReport report{.size = options.size};
  {
    WorkerPool pool({"probe", options.jobs, std::max(options.timeout, least_seconds_to_build)},
                    console.terminal());
    setup.device = pool.devices()[choose_one_device(pool.devices(), options.device)];
    report.device = setup.device.name;
    report.rows = list_kernels(pool, setup, options.source.files, console);
  }
  run_kernels(options, setup, report.rows, console);
  return publish_probe(report, reports, console);
}

void serve_probes(WorkerLink& link) {
  while (true) {
    const WorkerLink::Task task = link.next();
    const ProbeReply reply =
        answer_probe(link, unpack<ProbeSetup>(task.setup), unpack<ProbeRequest>(task.request));
    if (reply.finding.verdict == ProbeVerdict::crash) link.reply_and_retire(pack(reply));
    link.reply(pack(reply));
  }
}

}  // namespace clpipe::core
