#pragma once

#include "base/files.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// Chrome trace JSON, as Perfetto reads it: a process for each case that has a Timeline, a thread for each
/// of its tracks, and an arrow for each wait. The caller commits the file.
void write_trace(const RunResult& result, AtomicFile& file);

}  // namespace clpipe::core
