#pragma once

#include <cstdint>
#include <string>

#include "clpipe/exit_status.hpp"
#include "result/result.hpp"

namespace clpipe::core {

constexpr ExitStatus exit_status(Fault fault) {
  return fault == Fault::input ? ExitStatus::wrong_input : ExitStatus::broke;
}
/// The exit status of the whole run. docs/cli.md gives the order in which the causes count.
ExitStatus exit_status(const RunResult& run);

constexpr bool went_wrong(Status status) { return status == Status::failed || status == Status::error; }

/// For `--strict`: a case that has a warning, and has not gone wrong already, fails.
void fail_on_warning(CaseResult& result);

double total_seconds(const Seconds& seconds);

/// The last line of a run, such as `7 passed (1 unchecked), 1 failed, 2 skipped in 0.4 s`.
std::string summary_line(const RunResult& run);

}  // namespace clpipe::core
