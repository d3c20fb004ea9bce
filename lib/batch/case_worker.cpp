#include "batch/case_worker.hpp"

#include <fmt/core.h>

#include "execute/look_ahead.hpp"
#include "execute/run_case.hpp"
#include "result/summary.hpp"
#include "result/wire.hpp"

namespace clpipe::core {

void fields(auto& visit, Override& each) {
  visit("name", each.name);
  visit("text", each.text);
  visit("is_axis", each.is_axis);
}

namespace {

struct CaseSetup {
  SuiteFile file;
  DeviceInfo device;
  std::vector<Override> overrides;
  RunOptions run;
  bool no_cache = false;
  bool fail_fast = false;
  std::string settings;
};

void fields(auto& visit, CaseSetup& setup) {
  visit("path", setup.file.path);
  visit("text", setup.file.text);
  visit("digest", setup.file.digest);
  visit("device", setup.device);
  visit("overrides", setup.overrides);
  static_assert(std::is_trivially_copyable_v<RunOptions>);
  for (std::byte& byte : std::as_writable_bytes(std::span(&setup.run, 1))) visit("run", byte);
  visit("no_cache", setup.no_cache);
  visit("fail_fast", setup.fail_fast);
  visit("settings", setup.settings);
}

/// A document of the file, and a case of that document.
using CaseAddress = std::pair<size_t, size_t>;

/// The cases of one setup. The parent has reported the mistakes and warnings that loading finds.
class CaseSource {
 public:
  explicit CaseSource(std::string_view setup) : setup_(unpack<CaseSetup>(setup)) {
    Diagnostics reported;
    loaded_ = load_text(setup_.file.text, setup_.file.path, reported);
    is_unchanged_ = digest_of(setup_.file.text, loaded_) == setup_.file.digest;
  }

  const CaseSetup& setup() const { return setup_; }

  bool has_sweep_of(CaseAddress address) const { return sweep_ && document_ == address.first; }

  void make_sweep_of(CaseAddress address) {
    if (!is_unchanged_ || loaded_.pipelines.at(address.first)->broken) {
      fail_run({}, fmt::format("a file that '{}' includes changed during the run", setup_.file.path));
    }
    Diagnostics reported;
    sweep_.emplace(loaded_.pipelines[address.first], setup_.overrides, &setup_.device, reported);
    document_ = address.first;
  }

  /// A case of the sweep that has been made.
  Case at(CaseAddress address) const { return sweep_.value()[address.second]; }

 private:
  CaseSetup setup_;
  LoadedFile loaded_;
  bool is_unchanged_ = false;
  size_t document_ = 0;
  std::optional<Sweep> sweep_;
};

using CaseServer = FunctionRef<CaseResult(const CaseSource& source, CaseAddress address, Runtime& runtime)>;

/// A result with no id says that the case could not be started.
CaseResult serve_case(WorkerLink& link, CaseSource& source, CaseAddress address, CaseServer server) {
  CaseResult failure;
  try {
    if (!source.has_sweep_of(address)) source.make_sweep_of(address);
    return server(source, address, link.runtime(source.setup().device, !source.setup().no_cache));
  } catch (const Error& error) {
    add_error(failure, error.fault(), Message::from(error.diagnostic()));
  } catch (const std::exception& error) {
    add_error(failure, Fault::driver, Message::from({Severity::error, {}, error.what()}));
  }
  return failure;
}

[[noreturn]] void serve_with(WorkerLink& link, CaseServer server) {
  std::optional<CaseSource> source;
  std::string reply;
  while (true) {
    const WorkerLink::Task task = link.next();
    if (task.setup_is_new || !source) source.emplace(task.setup);
    bool is_last = false;
    {
      // Damage to the heap shows when memory is freed, which should be before the case is over.
      const CaseResult result = serve_case(link, *source, unpack<CaseAddress>(task.request), server);
      reply.clear();
      Packer(reply).put(result);
      const bool in_doubt = result.status == Status::error && result.fault == Fault::driver;
      is_last = in_doubt || (source->setup().fail_fast && went_wrong(result.status));
    }
    if (is_last) link.reply_and_retire(reply);
    link.reply(reply);
  }
}

}  // namespace

void serve_cases(WorkerLink& link, CaseFunction function) {
  serve_with(link, [&](const CaseSource& source, CaseAddress address, Runtime& runtime) {
    return function(source.at(address), runtime, source.setup().run, link.begin(), source.setup().settings);
  });
}

void serve_cases(WorkerLink& link) {
  LookAhead ahead;
  serve_with(link, [&](const CaseSource& source, CaseAddress address, Runtime& runtime) {
    const RunOptions& options = source.setup().run;
    ActivityObserver& observer = link.begin();
    std::unique_ptr<Instance> instance = ahead.take();
    if (!instance) instance = std::make_unique<Instance>(source.at(address), runtime, options, observer);
    const auto prepare_next = [&] {
      const std::optional<std::string_view> request = link.peek();
      if (!request) return;
      const auto next = unpack<CaseAddress>(*request);
      if (source.has_sweep_of(next))
        ahead.prepare([&] { return source.at(next); }, runtime, options, observer);
    };
    observer.when_idle(prepare_next);
    CaseResult result = run_case(std::move(instance));
    ahead.note(result);
    return result;
  });
}

std::string case_setup(const Selection& selection, size_t position, const BatchOptions& options) {
  return pack(CaseSetup{selection.file(position), selection.target(position).device.value_or(DeviceInfo()),
                        options.overrides, options.run, options.no_cache, options.fail_fast,
                        options.settings});
}

std::string case_request(const Selection& selection, size_t position) {
  return pack(CaseAddress(selection.series(position).document->index, selection.index_in_series(position)));
}

}  // namespace clpipe::core
