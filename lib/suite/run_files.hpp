#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "report/report_files.hpp"
#include "suite/case_space.hpp"

namespace clpipe::core {

// What a run learns from the files that its cases name. `results` go with `refs`.

/// Throws if a report would replace one of those files.
void protect_case_files(CaseSpace& space, std::span<const CaseRef> refs, const ReportFiles& reports);

std::string digest_of_file(const std::string& path);

/// The digests of the files that the cases read and do not save.
std::vector<Shard::Input> digest_inputs(CaseSpace& space, std::span<const CaseRef> refs);

/// For `--update`: adds to each case's `inputs` its kernels, and the data that it has not listed itself.
void add_named_inputs(CaseSpace& space, std::span<const CaseRef> refs, std::vector<CaseResult>& results);

/// For `--update`: each golden file that a case went wrong without giving values for, or whose case's group
/// went wrong, with that reason in words.
std::map<std::string, std::string> unconfirmed_golden_files(CaseSpace& space, std::span<const CaseRef> refs,
                                                            const std::vector<CaseResult>& results);

}  // namespace clpipe::core
