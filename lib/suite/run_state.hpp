#pragma once

#include "clpipe/run.hpp"
#include "result/result.hpp"

namespace clpipe::detail {

/// What a public Run and its Cases share.
struct RunState {
  core::RunResult result;
  ExitStatus status = ExitStatus::success;
  bool reports_written = true;
};

inline const core::CaseResult& result_of(const Case& shown) {
  return shown.state().result.cases[shown.index()];
}

}  // namespace clpipe::detail
