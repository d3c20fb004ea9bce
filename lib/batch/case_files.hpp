#pragma once

#include <map>
#include <string>
#include <vector>

#include "batch/selection.hpp"
#include "report/report_files.hpp"

namespace clpipe::core {

// What a run must not overwrite, going by the files that its cases name.

/// Throws if a report would replace one of them.
void protect_case_files(const Selection& selection, const ReportFiles& reports);

/// For `--update`: adds to each case's `inputs` its kernels and, unless it passed, the data that it may have
/// stopped short of reading.
void add_named_inputs(const Selection& selection, std::vector<CaseResult>& cases);

/// For `--update`: each golden file that a case went wrong without giving values for, and that case's id.
std::map<std::string, std::string> unconfirmed_golden_files(const Selection& selection,
                                                            const std::vector<CaseResult>& cases);

}  // namespace clpipe::core
