#include "suite/case_worker.hpp"

#include <fmt/core.h>

#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "execute/run_case.hpp"
#include "result/verdict.hpp"
#include "suite/case_progress.hpp"
#include "suite/device_worker.hpp"

namespace clpipe::core {
namespace {

/// The cases of one setup. The parent has reported the mistakes and warnings that loading finds.
class LoadedSetup {
 public:
  explicit LoadedSetup(std::string_view bytes) : setup_(unpack<CaseSetup>(bytes)) {
    Diagnostics reported;
    loaded_ = load_text(setup_.file.text, setup_.file.path, reported);
    is_unchanged_ = describe_file(setup_.file.path, setup_.file.text, loaded_).digest == setup_.file.digest;
  }

  const CaseSetup& setup() const { return setup_; }

  const Sweep& sweep_of(size_t document) {
    if (sweep_ && document_ == document) return *sweep_;
    if (!is_unchanged_ || loaded_.pipelines.at(document)->broken) {
      fail_run({}, fmt::format("a file that '{}' includes changed during the run", setup_.file.path));
    }
    document_ = document;
    const DeviceInfo& device =
        setup_.placement.nearest_to(setup_.placement.backend_of(loaded_.pipelines[document]));
    return sweep_.emplace(loaded_.pipelines[document], setup_.overrides, &device, nullptr,
                          setup_.saved_cases);
  }

 private:
  CaseSetup setup_;
  LoadedFile loaded_;
  bool is_unchanged_ = false;
  size_t document_ = 0;
  std::optional<Sweep> sweep_;
};

CaseResult skipped_result(const Case& chosen, Backend backend, const std::string& reason) {
  CaseResult result = blank_result(chosen);
  result.backend = backend;
  result.status = Status::skipped;
  result.message = reason;
  return result;
}

}  // namespace

void serve_cases(ParentConnection& parent, CaseFunction function) {
  WorkerDevices devices;
  ProgressWriter progress(parent.status());
  std::optional<LoadedSetup> loaded;
  const auto answer = [&](const CaseRequest& request) {
    CaseResult failure;
    try {
      const CaseSetup& setup = loaded->setup();
      const Case chosen = loaded->sweep_of(request.document)[request.point];
      const Backend backend = setup.placement.backend_of(chosen);
      if (!setup.placement.has(backend)) return skipped_result(chosen, backend, setup.placement.absence);
      Runtime& runtime = devices.runtime(setup.placement.device_for(backend), !setup.no_cache);
      progress.reset();
      parent.begin();
      RunOptions options = setup.run;
      options.is_compared = request.is_compared;
      return function(chosen, runtime, options, progress, request.settings);
    } catch (const Error& error) {
      add_error(failure, error.fault(), Message::from(error.diagnostic()));
    } catch (const std::exception& error) {
      add_error(failure, Fault::driver, Message::from({Severity::error, {}, error.what()}));
    }
    return failure;
  };

  std::string reply;
  while (true) {
    const ParentConnection::Request task = parent.next();
    if (task.setup_is_new || !loaded) loaded.emplace(task.setup);
    bool is_last = false;
    {
      // Damage to the heap shows when memory is freed, which should be before the case is over.
      const auto request = unpack<CaseRequest>(task.request);
      const CaseResult result = answer(request);
      reply.clear();
      Packer(reply).put(result);
      const bool device_is_in_doubt = result.status == Status::error && result.fault == Fault::driver;
      is_last = device_is_in_doubt || (request.stops_if_wrong && went_wrong(result.status));
    }
    if (is_last) parent.reply_and_exit(reply);
    parent.reply(reply);
  }
}

void serve_runs(ParentConnection& parent) {
  serve_cases(parent, [](const Case& chosen, Runtime& runtime, const RunOptions& options,
                         StepObserver& observer, std::string_view settings) {
    return settings.empty() ? run_case(chosen, runtime, options, observer)
                            : run_mutant(chosen, unpack<Mutant>(settings), runtime, options, observer);
  });
}

}  // namespace clpipe::core
