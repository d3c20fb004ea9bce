#pragma once

#include "base/files.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// Writes the run as JUnit XML, with a `testsuite` for each file on each device. `xfailed` and `not_run`
/// cases are `skipped`, with that type.
void write_junit(const RunResult& run, AtomicFile& file);

}  // namespace clpipe::core
