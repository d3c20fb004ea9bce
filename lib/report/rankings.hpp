#pragma once

#include <string>

#include "report/console.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// For each pipeline on each device, a table of its timed cases, fastest first, and the winner's `-p` flags.
/// A quiet console gets only the winners.
void show_rankings(const RunResult& run, Console& console);

/// For each search of `tune`, its leaders, the winner's `-p` flags, and which of them noise cannot tell
/// apart. A quiet console gets no table.
void show_searches(const RunResult& run, Console& console);
/// `1.25 ms`, or `cost = 3`.
std::string aim_text(const SearchResult& search, double aim);

/// With three digits: `1.25 ms`.
std::string precise_duration(double seconds);
/// `+12.5%`.
std::string change_text(const Timing& baseline, const Timing& now);

}  // namespace clpipe::core
