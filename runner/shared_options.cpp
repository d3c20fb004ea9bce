#include "shared_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/text.hpp"
#include "batch/shard.hpp"

namespace clpipe::core {
namespace {

template <class T>
bool parses_whole(std::string_view text, T& value) {
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  return failure == std::errc() && end == text.data() + text.size();
}

/// The last `-p` or `--sweep` of a name holds, but the two cannot be mixed.
void add_override(std::vector<Override>& overrides, const std::string& text, bool is_axis) {
  const size_t equals = text.find('=');
  const std::string name(trim(std::string_view(text).substr(0, equals)));
  if (equals == std::string::npos || name.empty()) {
    fail_input({}, is_axis ? fmt::format("--sweep takes NAME=VALUES, as in n=1,8,100; not '{}'", text)
                           : fmt::format("-p takes NAME=VALUE, as in n=100; not '{}'", text));
  }
  const auto earlier = std::ranges::find(overrides, name, &Override::name);
  if (earlier == overrides.end()) {
    overrides.push_back({name, text.substr(equals + 1), is_axis});
  } else if (earlier->is_axis == is_axis) {
    earlier->text = text.substr(equals + 1);
  } else {
    fail_input({}, fmt::format("'{}' is given to both -p and --sweep; leave one out", name));
  }
}

}  // namespace

void declare_overrides(Options& options, std::vector<Override>& overrides) {
  options.values(
      "-p,--param", "NAME=VALUE", [&](const std::string& text) { add_override(overrides, text, false); },
      "Set a param, constant, define, type or seed, and pin its sweep axis");
  options.values(
      "--sweep", "NAME=VALUES", [&](const std::string& text) { add_override(overrides, text, true); },
      "Add or replace a sweep axis: n=1,8,100 or 'n=range(1,9)'");
}

void declare_device(Options& options, std::string& spec) {
  if (const char* preset = std::getenv("CLPIPE_DEVICE")) spec = preset;
  options.value("-d,--device", "SPEC", spec,
                "An index, gpu, cpu, part of a name, or all; also CLPIPE_DEVICE");
}

void declare_jobs(Options& options, size_t& jobs) {
  constexpr uint64_t most_jobs = 200;
  options.value(
      "-j,--jobs", "N", [&](const std::string& text) { jobs = parse_count("--jobs", text, most_jobs); },
      "Use N worker processes at a time; the default is 1");
}

void declare_timeout(Options& options, double& seconds, const std::string& help) {
  options.value(
      "--timeout", "SECONDS", [&](const std::string& text) { seconds = parse_positive("--timeout", text); },
      help);
}

void declare_preprocessor(Options& options, BareSource& source) {
  options.values(
      "-D,--define", "NAME[=TEXT]", [&](const std::string& text) { source.define(text); }, "Define a macro");
  options.values("-I,--include-dir", "FOLDER", source.include_dirs, "Look for headers here too");
}

void declare_reports(Options& options, ReportFiles& reports) {
  options.group("Reports (- is standard output, and {shard} the shard's number)");
  for (const ReportFormat& format : report_formats()) {
    options.values(
        fmt::format("--{}", format.name), "FILE", [&](const std::string& path) { reports.add(format, path); },
        format.help);
  }
}

void declare_batch(Options& options, BatchOptions& batch, ReportFiles& reports) {
  options.operands("PATH", batch.paths, "Pipeline files, or folders to search for them");

  options.group("Choosing cases");
  declare_overrides(options, batch.overrides);
  declare_device(options, batch.device);
  options.values("-k,--filter", "TEXT", batch.filters, "Only cases with TEXT in their id");
  options.values("--case", "ID", batch.ids, "Only the case with this id");
  options.value(
      "--shard", "K/N",
      [&](const std::string& spec) {
        batch.shard = parse_shard(spec);
        batch.ranks = spec == "auto" ? rank_count() : 1;
      },
      "Only part K of N, from 1; auto takes them from MPI or Slurm");
  options.flag("--list", batch.list, "Print the ids, one a line, and run nothing");

  options.group("Running them");
  declare_jobs(options, batch.jobs);
  declare_timeout(options, batch.timeout, "End a case that takes longer, as an error");
  options.flag("--fail-fast", batch.fail_fast, "Stop at the first failure or error");
  options.flag("--strict", batch.run.strict, "Warnings and unchecked cases fail");
  options.flag("--sanitize", batch.run.sanitize, "Look for overruns, writes to inputs and the first NaN");
  options.flag("--update", batch.run.update, "Write the files that checks compare against");
  options.flag("--no-cache", batch.no_cache, "Neither read nor write the program cache");
  options.flag("--host-checks", batch.run.host_checks, "Evaluate every formula on the host");
  options.flag("--exit-zero", batch.exit_zero, "Exit 0 once the reports are written");

  declare_reports(options, reports);
}

uint64_t parse_count(std::string_view option, std::string_view text, uint64_t most) {
  uint64_t count = 0;
  if (!parses_whole(text, count) || count < 1 || count > most) {
    fail_input({}, fmt::format("{} takes a whole number from 1 to {}, not '{}'", option, most, text));
  }
  return count;
}

double parse_positive(std::string_view option, std::string_view text) {
  double value = 0;
  if (!parses_whole(text, value) || !std::isfinite(value) || value <= 0) {
    fail_input({}, fmt::format("{} takes a number above 0, not '{}'", option, text));
  }
  return value;
}

}  // namespace clpipe::core
