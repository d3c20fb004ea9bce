#include "result/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "result/fields.hpp"

namespace clpipe::core {
namespace {

size_t count_with(const RunResult& run, Status status) {
  return std::ranges::count(run.cases, status, &CaseResult::status);
}

}  // namespace

ExitStatus exit_status(const RunResult& run) {
  const auto has_wrong_input = [](const CaseResult& result) {
    return result.status == Status::error && result.fault == Fault::input;
  };
  if (std::ranges::any_of(run.cases, has_wrong_input)) return ExitStatus::wrong_input;
  if (run.interrupted || !run.errors.empty() || count_with(run, Status::error) > 0) return ExitStatus::broke;
  if (count_with(run, Status::failed) > 0) return ExitStatus::failed;
  if (run.shard && run.shard->cases > 0 && run.cases.empty()) return ExitStatus::success;
  if (count_with(run, Status::passed) + count_with(run, Status::xfailed) == 0) return ExitStatus::nothing_ran;
  return count_with(run, Status::not_run) > 0 ? ExitStatus::broke : ExitStatus::success;
}

void fail_on_warning(CaseResult& result) {
  const auto warning = std::ranges::find(result.messages, Severity::warning, &Message::severity);
  if (warning == result.messages.end() || went_wrong(result.status) || result.status == Status::not_run)
    return;
  result.status = Status::failed;
  result.message = "a warning, with --strict: " + warning->text;
}

double total_seconds(const Seconds& seconds) {
  return seconds.build + seconds.init + seconds.steps + seconds.verify;
}

std::string summary_line(const RunResult& run) {
  const auto unchecked = std::ranges::count_if(run.cases, [](const CaseResult& result) {
    return result.status == Status::passed && result.unchecked;
  });
  std::vector<std::string> parts;
  for (size_t k = 0; k < words_of(Status()).size(); ++k) {
    const auto status = static_cast<Status>(k);
    const size_t count = count_with(run, status);
    if (count == 0) continue;
    parts.push_back(status == Status::error ? counted(count, "error")
                                            : fmt::format("{} {}", count, word_for(status)));
    if (status == Status::passed && unchecked > 0) parts.back() += fmt::format(" ({} unchecked)", unchecked);
  }
  if (parts.empty()) parts.emplace_back("no cases");
  if (!run.errors.empty()) parts.push_back(counted(run.errors.size(), "error") + " outside the cases");
  return fmt::format("{} in {:.{}f} s", join(parts, ", "), run.seconds, run.seconds < 0.1 ? 2 : 1);
}

}  // namespace clpipe::core
