#pragma once

#include <clpipe/error.hpp>
#include <clpipe/exit_status.hpp>
#include <clpipe/pipeline.hpp>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)

namespace clpipe {

namespace detail {
struct RunState;
}

/// The result of one case of a Suite. It keeps its run's results alive, and is cheap to copy.
class Case {
 public:
  enum class Status : std::uint8_t { passed, failed, error, skipped, xfailed, not_run };

  /// `blur[width=640]`.
  const std::string& id() const;
  const std::string& file() const;
  const std::string& device() const;
  Backend backend() const;
  Status status() const;
  /// Why it did not simply pass.
  const std::string& message() const;

  /// The values of its axes and of `Suite::set`.
  std::map<std::string, std::string> params() const;
  std::map<std::string, double> records() const;
  std::vector<Check> checks() const;
  std::vector<Diagnostic> diagnostics() const;
  /// What its `print` steps and kernels printed.
  const std::string& output() const;
  /// Everything that is known of it, as its object in the JSON report.
  std::string json() const;

  /// Not part of the interface.
  Case(std::shared_ptr<const detail::RunState> run, std::size_t index)
      : run_(std::move(run)), index_(index) {}
  const detail::RunState& state() const { return *run_; }
  std::size_t index() const { return index_; }

 private:
  std::shared_ptr<const detail::RunState> run_;
  std::size_t index_;
};

/// The results of a Suite.
class Run {
 public:
  std::vector<Case> cases() const;
  /// What broke that no one case is to blame for.
  std::vector<Diagnostic> errors() const;
  ExitStatus exit_status() const;
  bool passed() const { return exit_status() == ExitStatus::success; }
  /// `7 passed, 1 failed in 0.4 s`.
  std::string summary() const;

  /// Whether every report that the Suite was asked for has been written. If not, `errors` says why.
  bool reports_written() const;
  /// Writes one more report, as `Suite::report` would have.
  void write(std::string_view format, const std::filesystem::path& path) const;

  /// Not part of the interface.
  explicit Run(std::shared_ptr<const detail::RunState> state) : state_(std::move(state)) {}
  const detail::RunState& state() const { return *state_; }

 private:
  std::shared_ptr<const detail::RunState> state_;
};

}  // namespace clpipe

#pragma GCC visibility pop
