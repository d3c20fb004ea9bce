#pragma once

#include "batch/selection.hpp"
#include "batch/worker_pool.hpp"
#include "report/console.hpp"

namespace clpipe::core {

/// Runs the chosen cases in the pool, shows each in order, and settles the files that they write. Every case
/// is in the result, however the run ends.
RunResult run_selection(const Selection& selection, const BatchOptions& options, WorkerPool& pool,
                        Console& console);

}  // namespace clpipe::core
