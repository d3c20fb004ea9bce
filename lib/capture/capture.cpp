#include "capture/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <filesystem>
#include <set>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/interruption.hpp"
#include "base/text.hpp"
#include "capture/conversion.hpp"
#include "capture/recorded_run.hpp"
#include "clpipe/suite.hpp"
#include "suite/run_state.hpp"

namespace clpipe::core {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view how_to_keep_less = "--kernel NAME and --launches FIRST:LAST keep fewer launches";

constexpr std::string_view why_no_result_is_checked =
    "it read none that is the same in every run, or it ended with _exit before its memory could be read";

std::atomic<Suite*> replay_to_cancel = nullptr;

/// The folder that is captured into. The recording lies in it for a while, and never stays.
class CaptureFolder {
 public:
  explicit CaptureFolder(const fs::path& path) : top(path), recording(path / ".recording") {
    std::error_code failure;
    if (fs::exists(top, failure) && !(fs::is_directory(top, failure) && fs::is_empty(top, failure)))
      fail_input({},
                 fmt::format("'{}' exists and is not an empty folder; give -o another name", top.string()));
    is_new_ = fs::create_directories(top, failure);
    if (failure) fail_run({}, fmt::format("cannot make '{}': {}", top.string(), failure.message()));
  }
  CaptureFolder(const CaptureFolder&) = delete;
  CaptureFolder& operator=(const CaptureFolder&) = delete;
  ~CaptureFolder() {
    std::error_code ignored;
    fs::remove_all(recording, ignored);
    if (is_new_) fs::remove(top, ignored);
  }

  fs::path top;
  fs::path recording;

 private:
  bool is_new_ = false;
};

class Capture {
 public:
  Capture(const CaptureOptions& options, Console& console)
      : options_(options),
        console_(console),
        folder_(options.folder),
        kernels_(folder_.top, options.device) {}

  ExitStatus run() {
    record();
    catch_interruptions([] {
      if (Suite* running = replay_to_cancel) running->cancel();
    });
    survey_logs();
    for (const std::string& gap : gaps_) tell(Severity::error, "cannot replay " + gap);
    if (logs_.empty()) return report_no_launch();

    const auto replayer = [&](const fs::path& file) { return replay(file); };
    for (LogConversion* log : logs_)
      log->try_out(folder_.recording / "trial", replayer, affordable_repeats());
    write_pipeline(false);
    // A launch that crashed or hung the program would do the same to its replay.
    const bool has_passed = !failure_ && replay_pipeline();
    if (failure_) report_pipeline();
    if (failure_ || is_incomplete_ || !gaps_.empty()) return ExitStatus::broke;
    return has_passed ? ExitStatus::success : replay_broke_ ? ExitStatus::broke : ExitStatus::failed;
  }

 private:
  void tell(Severity severity, std::string message, std::vector<std::string> notes = {}) {
    console_.terminal().diagnostic(Diagnostic{severity, {}, std::move(message), std::move(notes)}.render());
    console_.terminal().flush();
  }

  /// How many replays fit in a short time and a little disk space, going by the program's own run.
  size_t affordable_repeats() const {
    constexpr double most = 40;
    constexpr double seconds = 30;
    constexpr double bytes = 256 << 20;
    return static_cast<size_t>(
        std::min({most, seconds / program_seconds_, bytes / static_cast<double>(control_.bytes)}));
  }

  void record() {
    const std::string names = options_.kernels.empty() ? "" : " " + join(options_.kernels, " ") + " ";
    if (names.size() >= control_.kernels.size()) fail_input({}, "there are too many names for --kernel");
    std::ranges::copy(names, control_.kernels.begin());
    control_.first = options_.first;
    control_.last = options_.last;
    control_.byte_limit = options_.byte_limit;
    control_.refuses_binaries = options_.refuses_binaries;
    const Stopwatch clock;
    failure_ = run_recorded(options_.command, folder_.recording, control_, options_.timeout);
    program_seconds_ = clock.seconds();

    if (has_running_children()) {
      tell(Severity::warning,
           "the program has left processes running, and what they do from now on is not recorded",
           {"make it wait for them"});
    }
    if (failure_) tell(Severity::error, "the program " + *failure_);
    if (control_.is_full) {
      tell(Severity::error,
           fmt::format("the recording stopped at its limit of {}, and the program ran on",
                       byte_size(options_.byte_limit)),
           {fmt::format("--limit SIZE raises it; {}", how_to_keep_less)});
    }
    if (control_.write_error != 0)
      tell(Severity::error,
           fmt::format("the recording could not be written: {}", std::strerror(control_.write_error)));
    is_incomplete_ = control_.has_stopped;
  }

  void survey_logs() {
    for (uint64_t k = 0; k < control_.logs; ++k) {
      LogConversion& log = all_logs_.emplace_back(folder_.recording / fmt::format("{}.log", k),
                                                  failure_.has_value(), kernels_);
      gaps_.insert(log.survey().gaps.begin(), log.survey().gaps.end());
      if (log.survey().launches > 0) logs_.push_back(&log);
    }
  }

  ExitStatus report_no_launch() {
    if (!gaps_.empty() || is_incomplete_) {
      tell(Severity::error, "no launch could be recorded");
      return ExitStatus::broke;
    }
    if (control_.layers_loaded == 0) {
      tell(
          Severity::error, "the capture layer was never loaded, so nothing was recorded",
          {"the program did not use OpenCL, cleared its environment, or has an OpenCL loader of its own that "
           "ignores OPENCL_LAYERS"});
    } else if (control_.launches == 0) {
      tell(Severity::error, "the program launched no kernel");
    } else {
      tell(Severity::error,
           fmt::format("no launch was chosen; the program made {} in all{}", control_.launches.load(),
                       options_.kernels.empty()
                           ? ""
                           : fmt::format(", and {} of {}", control_.matching_launches.load(),
                                         join(options_.kernels, " or "))));
    }
    return failure_ ? ExitStatus::broke : ExitStatus::nothing_ran;
  }

  std::vector<CaseResult> replay(const fs::path& file) {
    // Memory that nothing wrote can make a kernel run for ever.
    constexpr double least_seconds = 120;
    constexpr double slowest = 20;
    Suite suite;
    suite.add(file)
        .device(std::to_string(kernels_.device().index))
        .backend(clpipe::Backend::opencl)
        .timeout(least_seconds + slowest * program_seconds_);
    replay_to_cancel = &suite;
    if (interruption_flag()) suite.cancel();
    RunResult result = suite.run().state().result;
    replay_to_cancel = nullptr;
    for (const Message& error : result.errors) console_.show(error);
    return std::move(result.cases);
  }

  void write_pipeline(bool zeroes) {
    const auto comment = [](const std::string& text) { return "# " + printable_line(text) + "\n"; };
    std::string text = comment(fmt::format("Captured by clpipe {} from {}.", CLPIPE_VERSION,
                                           fs::path(options_.command.front()).filename().string()));
    if (failure_) text += comment("The program " + *failure_ + ".");
    if (control_.has_stopped) text += comment("The recording stopped before the program did.");
    for (const std::string& gap : gaps_) text += comment("It lacks " + gap + ".");
    for (size_t k = 0; k < logs_.size(); ++k) {
      const std::string process = logs_.size() > 1 ? fmt::format("process-{}", k + 1) : "";
      const std::string document =
          logs_[k]->write(folder_.top, {.data_folder = fs::path("data") / process / "",
                                        .tolerance = options_.tolerance,
                                        .zeroes = zeroes});
      if (!process.empty()) text += fmt::format("{}name: {}\n", k > 0 ? "\n---\n" : "", process);
      if (!process.empty() && !logs_[k]->checks_result)
        logs_[k]->notes.insert(
            fmt::format("no result of {} is checked: {}", process, why_no_result_is_checked));
      for (const std::string& note : logs_[k]->notes) text += comment(note + ".");
      text += document;
    }
    write_file(pipeline(), text);
  }

  void report_pipeline() {
    uint64_t launches = 0;
    size_t steps = 0;
    size_t checks = 0;
    std::set<std::string> notes;
    for (const LogConversion* log : logs_) {
      launches += log->survey().launches;
      steps += log->steps;
      checks += log->checks;
      notes.insert(log->notes.begin(), log->notes.end());
      if (!log->is_cut_short) continue;
      is_incomplete_ = true;
      tell(Severity::error,
           fmt::format("the pipeline stops after {} steps, as the run does not fold into loops", log->steps),
           {std::string(how_to_keep_less)});
    }
    for (const std::string& note : notes) tell(Severity::warning, note);
    console_.remark(fmt::format("wrote {}: {} {} in {}, with {}", printable_line(pipeline().string()),
                                launches, launches == 1 ? "launch" : "launches", counted(steps, "step"),
                                counted(checks, "check")));
  }

  bool replay_pipeline() {
    const auto have_passed = [](const std::vector<CaseResult>& cases) {
      return !cases.empty() &&
             std::ranges::count(cases, Status::passed, &CaseResult::status) == std::ssize(cases);
    };
    std::vector<CaseResult> cases = replay(pipeline());
    // The trials had only finite values in unwritten memory. A kernel that multiplies it by 0 fails on
    // poison, and does so every time.
    if (!have_passed(cases) && !interruption_flag() && !have_passed(replay(pipeline()))) {
      write_pipeline(true);
      if (std::vector<CaseResult> zeroed = replay(pipeline()); have_passed(zeroed)) {
        cases = std::move(zeroed);
        tell(Severity::warning, "the kernels read memory that nothing wrote, so it starts as zeroes");
      } else {
        write_pipeline(false);
      }
    }
    report_pipeline();
    if (have_passed(cases) && std::ranges::any_of(logs_, &LogConversion::checks_result)) {
      console_.remark(fmt::format("its replay passed on {}", printable_line(kernels_.device().name)));
      return true;
    }
    for (const CaseResult& result : cases) {
      if (result.status != Status::passed) console_.show(result);
      replay_broke_ |= result.status != Status::passed && result.status != Status::failed;
    }
    tell(Severity::error,
         have_passed(cases)
             ? fmt::format("the pipeline runs, but none of the program's results could be checked: {}",
                           why_no_result_is_checked)
         : replay_broke_ ? "the replay did not finish"
                         : "the replay differs from what the program got");
    return false;
  }

  fs::path pipeline() const { return folder_.top / "pipeline.yaml"; }

  const CaptureOptions& options_;
  Console& console_;
  CaptureFolder folder_;
  KernelFolder kernels_;
  RecordingControl control_;
  std::optional<std::string> failure_;
  double program_seconds_ = 0;
  std::deque<LogConversion> all_logs_;
  /// Those that have launches.
  std::vector<LogConversion*> logs_;
  std::set<std::string> gaps_;
  bool is_incomplete_ = false;
  bool replay_broke_ = false;
};

}  // namespace

ExitStatus run_capture(const CaptureOptions& options, Console& console) {
  console.terminal().leave_standard_output();
  return Capture(options, console).run();
}

}  // namespace clpipe::core
