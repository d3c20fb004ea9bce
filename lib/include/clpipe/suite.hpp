#pragma once

#include <clpipe/run.hpp>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)

namespace clpipe {

namespace detail {
struct SuiteState;
}

/// How far a run has got, as Observer::on_progress is told.
struct Progress {
  std::size_t cases = 0;
  std::size_t done = 0;
  /// Those that failed or had an error.
  std::size_t wrong = 0;
  double seconds = 0;
  /// The earliest case that is running, and how far it is in its outermost loop.
  std::string id;
  std::uint64_t passes = 0;
  std::uint64_t passes_done = 0;
  double loop_seconds = 0;
  /// In a search: the best result so far, in words.
  std::string best;
};

/// Receives a run's results and progress, on the thread that called `Suite::run`. An exception from it ends
/// the run.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void on_start(std::size_t /*cases*/) {}
  /// Printed output, as it happens, of the case whose result `on_case` will get next.
  virtual void on_output(std::string_view /*device*/, std::string_view /*text*/) {}
  /// Once for each case, in order.
  virtual void on_case(const Case& /*result*/) {}
  /// A case has got another status at the end of the run, as when two cases save different bytes to one file.
  virtual void on_change(const Case& /*result*/) {}
  /// Many times a second, before each wait for the workers.
  virtual void on_progress(const Progress& /*progress*/) {}
  /// A line about the run as a whole.
  virtual void on_note(std::string_view /*line*/) {}
  /// What drivers write to standard error.
  virtual void on_log(std::string_view /*text*/) {}
};

/// All that `clpipe run` does. Cases run in worker processes, so a kernel that crashes or hangs costs one
/// case. Each setter is the option that its comment names.
class Suite {
 public:
  enum class Flag : std::uint8_t { fail_fast, strict, sanitize, update, no_cache, host_checks, mutate };

  Suite();
  Suite(Suite&& other) noexcept;
  Suite& operator=(Suite&& other) noexcept;
  ~Suite();

  /// A pipeline file, or a folder to search for them.
  Suite& add(const std::filesystem::path& path);
  /// Text that is run as if the file `path` held it.
  Suite& add_text(std::string text, const std::filesystem::path& path = "pipeline.yaml");

  /// `-p name=value`.
  Suite& set(std::string_view name, std::string_view value);
  /// `--sweep name=values`.
  Suite& sweep(std::string_view name, std::string_view values);
  /// `--device`. The default is `CLPIPE_DEVICE`.
  Suite& device(std::string_view choice);
  /// `--backend`. The default is `CLPIPE_BACKEND`, and then what each file says.
  Suite& backend(Backend backend);
  /// `--filter`, which may be given many times.
  Suite& filter(std::string_view text);
  /// `--case`, which may be given many times.
  Suite& only(std::string_view id);
  /// `--shard`: `K/N` or `auto`.
  Suite& shard(std::string_view spec);
  /// `--sample` and `--seed`.
  Suite& sample(std::size_t count, std::uint64_t seed = 0);
  /// `--cases-from`. The file is read at once.
  Suite& cases_from(const std::filesystem::path& path);
  /// `--jobs`.
  Suite& jobs(std::size_t count);
  /// `--timeout`.
  Suite& timeout(double seconds);
  /// The flag of that name, such as `--fail-fast`.
  Suite& enable(Flag flag);
  /// `--json`, `--junit`, `--csv`, `--html` or `--trace`, without the dashes.
  Suite& report(std::string_view format, const std::filesystem::path& path);

  /// Runs the cases and writes the reports. Only a mistake in the options is an Error. All else that goes
  /// wrong is in the result.
  Run run(Observer& observer);
  Run run();
  /// `--list`: the cases that would run, as `not_run`, and those that cannot, as errors.
  Run list(Observer& observer);
  Run list();

  /// Ends the run that is under way, or else the next one. Its result keeps the cases that had finished. Any
  /// thread or signal handler may call this.
  void cancel() noexcept;

  /// Not part of the interface.
  detail::SuiteState& state() { return *state_; }

 private:
  std::unique_ptr<detail::SuiteState> state_;
};

}  // namespace clpipe

#pragma GCC visibility pop
