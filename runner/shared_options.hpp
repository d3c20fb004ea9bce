#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clpipe/suite.hpp"
#include "command.hpp"
#include "data/terms.hpp"

namespace clpipe::core {

// Options that several commands have.

struct BareSource;
struct Override;
struct SavedCases;

/// `-p` and `--sweep`. The handler gets the name, the text, and whether it was `--sweep`.
void declare_overrides(Options& options, const std::function<void(std::string, std::string, bool)>& handler);
void declare_overrides(Options& options, std::vector<Override>& overrides);
/// `--cases-from`.
void declare_saved_cases(Options& options, const std::function<void(const std::string&)>& handler);
void declare_saved_cases(Options& options, SavedCases& saved);
void declare_sample(Options& options, size_t& count);
/// Throws the input error for `--seed` with no `--sample`.
[[noreturn]] void refuse_lone_seed();
/// `-d`, with `CLPIPE_DEVICE` as its default.
void declare_device(Options& options, std::string& spec);
/// `--backend`. Whoever takes the value applies `CLPIPE_BACKEND`.
void declare_backend(Options& options, std::optional<Backend>& backend);
void declare_backend(Options& options, Suite& suite);
void declare_jobs(Options& options, size_t& jobs);
void declare_timeout(Options& options, double& seconds, const std::string& help);
/// `-D` and `-I`.
void declare_preprocessor(Options& options, BareSource& source);
/// One option for each report format. The handler gets the format and the path.
void declare_reports(Options& options,
                     const std::function<void(std::string_view, const std::string&)>& handler);

/// An option's value, or an input error that names the option.
uint64_t parse_count(std::string_view option, std::string_view text, uint64_t most);
uint64_t parse_seed(std::string_view text);
double parse_positive(std::string_view option, std::string_view text);

}  // namespace clpipe::core
