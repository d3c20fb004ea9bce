#pragma once

#include <string>
#include <utility>
#include <vector>

#include "report/console.hpp"
#include "report/report_files.hpp"
#include "result/summary.hpp"

namespace clpipe::core {

/// A result and the name of its file.
using NamedRun = std::pair<std::string, RunResult>;

/// Shards are put back in the order of the whole run, and other results follow each other. A missing,
/// repeated or foreign shard, or a case that is there twice on one device, is an input error.
RunResult merge_runs(std::vector<NamedRun> parts);

/// All of `clpipe report`.
ExitStatus report_results(const std::vector<std::string>& paths, ReportFiles& reports, Console& console,
                          bool exit_zero);

}  // namespace clpipe::core
