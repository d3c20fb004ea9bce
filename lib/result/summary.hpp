#pragma once

#include <cstdint>
#include <string>

#include "result/result.hpp"

namespace clpipe::core {

enum class ExitStatus : uint8_t { success = 0, failed = 1, wrong_input = 2, broke = 3, nothing_ran = 4 };

constexpr ExitStatus exit_status(Fault fault) {
  return fault == Fault::input ? ExitStatus::wrong_input : ExitStatus::broke;
}
ExitStatus exit_status(const RunResult& run);

constexpr bool went_wrong(Status status) { return status == Status::failed || status == Status::error; }

/// For `--strict`: a case that has a warning, and has not gone wrong already, fails.
void fail_on_warning(CaseResult& result);

double total_seconds(const Seconds& seconds);

/// `7 passed (1 unchecked), 1 failed, 2 skipped in 0.4 s`.
std::string summary_line(const RunResult& run);

}  // namespace clpipe::core
