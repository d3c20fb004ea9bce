#include "tune/tune_worker.hpp"

#include <algorithm>
#include <string_view>

#include "base/wire.hpp"
#include "result/verdict.hpp"
#include "suite/case_worker.hpp"

namespace clpipe::core {
namespace {

CaseResult try_case(const Case& chosen, Runtime& runtime, const RunOptions& options, StepObserver& observer,
                    std::string_view packed) {
  constexpr double seconds_to_build = 600;
  const auto settings = unpack<TrySettings>(packed);
  const Aim aim(settings.aim);
  const DeviceInfo& device = runtime.device().info();
  if (settings.bench.run_limit > 0) observer.on_timeout(std::max(seconds_to_build, settings.bench.run_limit));
  const auto is_outclassed = [&](const CaseResult& checked, double seconds) {
    return settings.best_loss &&
           !aim.may_reach(*settings.best_loss, chosen, device, checked, seconds, outclassing_share * seconds);
  };
  CaseResult result = bench_case(chosen, runtime, options, observer, settings.bench, is_outclassed);
  aim.judge(chosen, device, result);
  // Only the interpreter knows all the modules that a journal of this result rests on.
  result.inputs = runtime.references().module_files();
  if (options.strict) fail_on_warning(result);
  return result;
}

}  // namespace

void serve_tune(ParentConnection& parent) { serve_cases(parent, try_case); }

}  // namespace clpipe::core
