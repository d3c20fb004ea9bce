#pragma once

#include "base/function_ref.hpp"
#include "batch/batch_options.hpp"
#include "report/console.hpp"
#include "report/report_files.hpp"
#include "result/summary.hpp"

namespace clpipe::core {

/// All of `clpipe run`, from paths to the summary. `review` sees the result after the cases are shown and
/// before the reports are written, and may change it. A mistake in the options is thrown.
ExitStatus run_batch(BatchOptions options, ReportFiles& reports, Console& console,
                     FunctionRef<void(RunResult&)> review);
ExitStatus run_batch(const BatchOptions& options, ReportFiles& reports, Console& console);

/// Writes the reports, then the summary.
ExitStatus publish(RunResult& run, const ReportFiles& reports, Console& console, bool exit_zero);

}  // namespace clpipe::core
