#include "tools/bench_case.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "execute/instance.hpp"
#include "tools/bench_statistics.hpp"

namespace clpipe::core {
namespace {

/// Kernels print through the driver, so only the descriptor itself can silence them.
class DiscardedOutput {
 public:
  DiscardedOutput() : kept_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
    if (kept_ >= 0) send_output_to(open("/dev/null", O_WRONLY | O_CLOEXEC));
  }
  DiscardedOutput(const DiscardedOutput&) = delete;
  DiscardedOutput& operator=(const DiscardedOutput&) = delete;
  ~DiscardedOutput() { send_output_to(kept_); }

 private:
  static void send_output_to(int descriptor) {
    if (descriptor < 0) return;
    static_cast<void>(std::fflush(stdout));
    dup2(descriptor, STDOUT_FILENO);
    close(descriptor);
  }

  int kept_;
};

/// Runs a case's steps again and again, each time from its initial memory.
class Repeater {
 public:
  Repeater(const Case& chosen, Runtime& runtime, const RunOptions& options, StepObserver& observer)
      : case_(chosen), runtime_(runtime), options_(options), observer_(observer) {}

  /// Null if the steps stopped, or a check among them failed.
  const Instance* repeat() {
    observer_.on_repetition();
    if (instance_ && keeps_state(*instance_)) instance_.reset();
    if (!instance_) instance_ = std::make_unique<Instance>(case_, runtime_, options_, observer_);
    const bool is_right =
        instance_->initialise() && instance_->run_steps() && instance_->result().status == Status::passed;
    return is_right ? instance_.get() : nullptr;
  }

  /// Of the latest repetition, with the final checks.
  CaseResult verdict() {
    instance_->verify();
    return instance_->result();
  }
  /// The same without them.
  CaseResult result() { return instance_->result(); }

 private:
  static bool keeps_state(const Instance& instance) {
    return std::ranges::any_of(instance.bound().programs, [](const BoundCase::Program& program) {
      return program.built->keeps_state();
    });
  }

  const Case& case_;
  Runtime& runtime_;
  RunOptions options_;
  StepObserver& observer_;
  std::unique_ptr<Instance> instance_;
};

using IsTooSlow = FunctionRef<bool(double seconds)>;

/// Repeats until the figures that `take` returns are steady, the time is up, or even the least of them is too
/// slow. Empty if a repetition went wrong.
std::optional<Timing> sample_until_steady(Repeater& repeater, double seconds, IsTooSlow is_too_slow,
                                          FunctionRef<double(const Instance&)> take) {
  constexpr size_t fewest = 3;
  constexpr size_t most = 100'000;
  const Stopwatch stopwatch;
  std::vector<double> samples;
  size_t next_look = 0;
  while (samples.size() < fewest || (stopwatch.seconds() < seconds && samples.size() < most)) {
    const Instance* instance = repeater.repeat();
    if (instance == nullptr) return std::nullopt;
    samples.push_back(take(*instance));
    const bool is_due =
        samples.size() == fewest || (samples.size() < fewest && stopwatch.seconds() > seconds);
    if (is_due && is_too_slow(std::ranges::min(samples))) break;
    // A short burst can be steady and still not typical.
    if (samples.size() < next_look || stopwatch.seconds() < seconds / 5) continue;
    if (is_steady(timing_of(samples))) break;
    next_look = samples.size() + samples.size() / 8;
  }
  return timing_of(std::move(samples));
}

/// Each of these two returns the result of its last repetition.
CaseResult time_whole(Repeater repeater, double budget, IsTooSlow is_too_slow, BenchResult& bench) {
  const Stopwatch warm_up;
  // A device may need the warm-up to reach its full speed, so even a slow case gets all of it.
  do {
    if (repeater.repeat() == nullptr) return repeater.result();
  } while (warm_up.seconds() < 0.1 * budget);
  const std::optional<Timing> whole = sample_until_steady(
      repeater, 0.7 * budget, is_too_slow, [](const Instance& done) { return done.timed_seconds(); });
  bench.whole = whole.value_or(Timing());
  return repeater.verdict();
}

CaseResult time_kernels(Repeater repeater, double budget, BenchResult& bench) {
  std::map<std::string, std::vector<double>> samples;
  sample_until_steady(
      repeater, 0.2 * budget, [](double /*seconds*/) { return false; },
      [&](const Instance& done) {
        double total = 0;
        for (const KernelTime& kernel : done.kernel_times()) {
          std::vector<double>& own = samples[kernel.name];
          if (own.empty())
            bench.kernels.push_back({kernel.name, kernel.launches, kernel.bytes, {}, kernel.flops});
          own.push_back(kernel.seconds);
          total += kernel.seconds;
        }
        return total;
      });
  for (BenchResult::KernelTiming& kernel : bench.kernels)
    kernel.time = timing_of(std::move(samples[kernel.name]));
  return repeater.result();
}

/// Builds the case's programs into the runtime's cache, runs it when the device is free, and counts the build
/// as part of that run.
CaseResult run_in_turn(const Case& chosen, Runtime& runtime, const RunOptions& options,
                       StepObserver& observer, Turn& turn, double run_limit) {
  CaseResult built = Instance(chosen, runtime, options, observer).result();
  if (built.status != Status::not_run) return built;
  turn.wait_to_run();
  if (run_limit > 0) {
    observer.on_repetition();
    observer.on_timeout(run_limit);
  }
  CaseResult result = run_case(chosen, runtime, options, observer);
  result.seconds.build += built.seconds.build;
  result.counts.builds += built.counts.builds;
  return result;
}

}  // namespace

const std::string& spelling_of(const Setting& setting) {
  const auto* number = std::get_if<Expression>(&setting.value);
  return number != nullptr ? number->spelling : std::get<std::string>(setting.shown);
}

std::string flags_for(const Case& chosen) {
  std::vector<std::string> flags;
  for (const Setting& setting : chosen.settings)
    flags.push_back("-p " + shell_quoted(setting.name + "=" + spelling_of(setting)));
  return join(flags, " ");
}

CaseResult bench_case(const Case& chosen, Runtime& runtime, const RunOptions& options, StepObserver& observer,
                      const BenchSettings& settings, const IsOutclassed& is_outclassed) {
  Turn turn(settings.turns, runtime.device().info().is_cpu, observer);
  CaseResult result = settings.turns.owner != 0 || settings.run_limit > 0
                          ? run_in_turn(chosen, runtime, options, observer, turn, settings.run_limit)
                          : run_case(chosen, runtime, options, observer);
  if (result.status != Status::passed || settings.budget == 0) return result;

  turn.wait_to_time();
  const auto is_too_slow = [&](double seconds) { return is_outclassed && is_outclassed(result, seconds); };
  const DiscardedOutput silence;
  BenchResult bench{.flags = flags_for(chosen)};
  RunOptions timing{.host_checks = options.host_checks, .timing = true, .private_saves = true};
  CaseResult last = time_whole({chosen, runtime, timing, observer}, settings.budget, is_too_slow, bench);
  // Timestamps slow launches down, so they get repetitions of their own.
  timing.profile = true;
  if (last.status == Status::passed && last.counts.launches > 0 && !is_too_slow(bench.whole.least)) {
    last = time_kernels({chosen, runtime, timing, observer}, settings.budget, bench);
  }
  if (last.status == Status::passed) {
    result.bench = std::move(bench);
    return result;
  }
  last.message = fmt::format("it passed once, but not when repeated: {}", last.message);
  last.written = std::move(result.written);
  last.timeline = std::move(result.timeline);
  return last;
}

}  // namespace clpipe::core
