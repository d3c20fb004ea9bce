#pragma once

#include <atomic>

#include "clpipe/suite.hpp"
#include "report/report_files.hpp"
#include "suite/suite_options.hpp"

namespace clpipe::detail {

struct SuiteState {
  core::SuiteOptions options;
  core::ReportFiles reports;
  std::atomic<bool> cancelled = false;
};

}  // namespace clpipe::detail
