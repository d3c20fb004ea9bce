#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "batch/batch_options.hpp"
#include "command.hpp"
#include "report/report_files.hpp"
#include "tools/bare_source.hpp"

namespace clpipe::core {

// Options that several commands have.

/// `-p` and `--sweep`.
void declare_overrides(Options& options, std::vector<Override>& overrides);
/// `-d`, with `CLPIPE_DEVICE` as its default.
void declare_device(Options& options, std::string& spec);
void declare_jobs(Options& options, size_t& jobs);
void declare_timeout(Options& options, double& seconds, const std::string& help);
/// `-D` and `-I`.
void declare_preprocessor(Options& options, BareSource& source);
/// One option for each report format.
void declare_reports(Options& options, ReportFiles& reports);
/// Everything that `run` takes, its paths too.
void declare_batch(Options& options, BatchOptions& batch, ReportFiles& reports);

/// An option's value, or an input error that names the option.
uint64_t parse_count(std::string_view option, std::string_view text, uint64_t most);
double parse_positive(std::string_view option, std::string_view text);

}  // namespace clpipe::core
