#include "shared_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backends/placement.hpp"
#include "base/text.hpp"
#include "expand/sweep.hpp"
#include "expand/sweep_request.hpp"
#include "process/process_pool.hpp"
#include "report/report_files.hpp"
#include "suite/saved_cases.hpp"
#include "tools/bare_source.hpp"

namespace clpipe::core {
namespace {

void declare_backend_word(Options& options, const std::function<void(Backend)>& handler) {
  options.value(
      "--backend", "NAME", [handler](const std::string& word) { handler(parse_backend(word, "--backend")); },
      "What runs OpenCL C kernels: opencl or cuda; also CLPIPE_BACKEND");
}

template <class T>
bool parses_whole(std::string_view text, T& value) {
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  return failure == std::errc() && end == text.data() + text.size();
}

}  // namespace

void declare_overrides(Options& options, const std::function<void(std::string, std::string, bool)>& handler) {
  const auto taking = [&](bool is_axis) {
    return [handler, is_axis](const std::string& text) {
      const size_t equals = text.find('=');
      const std::string name(trim(std::string_view(text).substr(0, equals)));
      if (equals == std::string::npos || name.empty()) {
        fail_input({}, is_axis ? fmt::format("--sweep takes NAME=VALUES, as in n=1,8,100; not '{}'", text)
                               : fmt::format("-p takes NAME=VALUE, as in n=100; not '{}'", text));
      }
      handler(name, text.substr(equals + 1), is_axis);
    };
  };
  options.values("-p,--param", "NAME=VALUE", taking(false),
                 "Set a param, constant, define, type or seed, and pin its sweep axis");
  options.values("--sweep", "NAME=VALUES", taking(true),
                 "Add or replace a sweep axis: n=1,8,100 or 'n=range(1,9)'");
}

void declare_overrides(Options& options, std::vector<Override>& overrides) {
  declare_overrides(options, [&](std::string name, std::string text, bool is_axis) {
    add_override(overrides, {std::move(name), std::move(text), is_axis});
  });
}

void declare_saved_cases(Options& options, const std::function<void(const std::string&)>& handler) {
  options.value("--cases-from", "FILE", handler, "Only the cases in this file, such as tune --best writes");
}

void declare_saved_cases(Options& options, SavedCases& saved) {
  declare_saved_cases(options, [&](const std::string& path) { saved = read_saved_cases(path); });
}

void declare_sample(Options& options, size_t& count) {
  options.value(
      "--sample", "N",
      [&](const std::string& text) { count = parse_count("--sample", text, Sweep::most_listed); },
      "Only N random cases of each sweep, which may be of any size");
}

void refuse_lone_seed() {
  fail_input({}, "--seed chooses the cases of --sample, which is missing",
             {"-p seed=N seeds a pipeline's random numbers"});
}

void declare_device(Options& options, std::string& spec) {
  if (const char* preset = std::getenv("CLPIPE_DEVICE")) spec = preset;
  options.value("-d,--device", "SPEC", spec,
                "An index, gpu, cpu, part of a name, or all; also CLPIPE_DEVICE");
}

void declare_backend(Options& options, std::optional<Backend>& backend) {
  declare_backend_word(options, [&](Backend named) { backend = named; });
}

void declare_backend(Options& options, Suite& suite) {
  declare_backend_word(options, [&](Backend named) { suite.backend(static_cast<clpipe::Backend>(named)); });
}

void declare_jobs(Options& options, size_t& jobs) {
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

void declare_reports(Options& options,
                     const std::function<void(std::string_view, const std::string&)>& handler) {
  options.group("Reports (- is standard output, and {shard} the shard's number)");
  for (const ReportFormat& format : report_formats()) {
    options.values(
        fmt::format("--{}", format.name), "FILE",
        [&format, handler](const std::string& path) { handler(format.name, path); }, format.help);
  }
}

uint64_t parse_count(std::string_view option, std::string_view text, uint64_t most) {
  uint64_t count = 0;
  if (!parses_whole(text, count) || count < 1 || count > most) {
    fail_input({}, fmt::format("{} takes a whole number from 1 to {}, not '{}'", option, most, text));
  }
  return count;
}

uint64_t parse_seed(std::string_view text) {
  uint64_t seed = 0;
  if (!parses_whole(text, seed))
    fail_input({}, fmt::format("--seed takes a whole number from 0, not '{}'", text));
  return seed;
}

double parse_positive(std::string_view option, std::string_view text) {
  double value = 0;
  if (!parses_whole(text, value) || !std::isfinite(value) || value <= 0) {
    fail_input({}, fmt::format("{} takes a number above 0, not '{}'", option, text));
  }
  return value;
}

}  // namespace clpipe::core
