#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>

#include "report/annotations.hpp"
#include "report/terminal.hpp"
#include "result/result.hpp"

namespace clpipe::core {

enum class Verbosity : uint8_t { quiet, normal, verbose };

/// A run as a person reads it: a line a case, what went wrong under it, and a summary. A message that
/// several cases have is shown once.
class Console {
 public:
  Console(Terminal& terminal, Verbosity verbosity) : terminal_(terminal), verbosity_(verbosity) {}

  Terminal& terminal() { return terminal_; }
  bool is_quiet() const { return verbosity_ == Verbosity::quiet; }

  /// In a large run, only the cases that have something new to say get a line.
  void expect_cases(size_t count);
  /// Output of the case that will be shown next, as it happens. That case's own `output` is then left out.
  void stream_output(std::string_view device, std::string_view text);
  void show(const CaseResult& result);
  /// An error or warning that belongs to no case.
  void show(const Message& message);
  /// A case that was shown has since got another status.
  void revise(const CaseResult& result);
  /// A line for each file that `--update` has written, with how far it moved.
  void show_updates(const RunResult& run);
  /// A line on standard error that is about the run, not a case.
  void remark(std::string_view line);
  /// Ends with the summary.
  void conclude(const RunResult& run);

 private:
  bool is_new(const std::string& text);
  bool deserves_line(const CaseResult& result, bool has_news);
  void name_device(std::string_view device);
  void show_status(const CaseResult& result, bool has_news);
  void show_failed_checks(const CaseResult& result);

  Terminal& terminal_;
  Verbosity verbosity_;
  Annotations annotations_;
  std::unordered_set<size_t> seen_;
  std::string device_;
  bool large_ = false;
  bool streamed_ = false;
  size_t explained_cases_ = 0;
  size_t unlisted_errors_ = 0;
};

}  // namespace clpipe::core
