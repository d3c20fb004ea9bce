#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "batch/selection.hpp"
#include "batch/worker_link.hpp"

namespace clpipe::core {

/// What a worker does with each case: `run_case`, or something built on it. `settings` is
/// `BatchOptions::settings`.
using CaseFunction = CaseResult (*)(const Case& chosen, Runtime& runtime, const RunOptions& options,
                                    Observer& observer, std::string_view settings);

/// The worker function of a command that runs a batch.
[[noreturn]] void serve_cases(WorkerLink& link, CaseFunction function);
/// With `run_case`.
[[noreturn]] void serve_cases(WorkerLink& link);

/// What `serve_cases` is sent: for a file on a device, and for each of its cases.
std::string case_setup(const Selection& selection, size_t position, const BatchOptions& options);
std::string case_request(const Selection& selection, size_t position);

}  // namespace clpipe::core
