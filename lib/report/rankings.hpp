#pragma once

#include <string>

#include "report/console.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// For each pipeline on each device, a table of its timed cases, fastest first, and the winner's `-p` flags.
/// A quiet console gets only the winners.
void show_rankings(const RunResult& run, Console& console);

/// With three digits: `1.25 ms`.
std::string precise_duration(double seconds);
/// `+12.5%`.
std::string change_text(const Timing& baseline, const Timing& now);

}  // namespace clpipe::core
