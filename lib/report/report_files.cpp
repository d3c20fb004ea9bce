#include "report/report_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include <system_error>

#include "base/text.hpp"
#include "report/csv.hpp"
#include "report/html.hpp"
#include "report/junit.hpp"
#include "report/trace.hpp"
#include "result/json.hpp"

namespace clpipe::core {
namespace {

constexpr const char* standard_output_path = "/dev/stdout";

/// The real path, or none for a stream, which is written in place.
std::optional<std::filesystem::path> file_replaced_by(const std::string& path) {
  std::error_code missing;
  if (path == standard_output_path || path == "/dev/stderr" || std::filesystem::is_other(path, missing))
    return std::nullopt;
  return real_path(path);
}

}  // namespace

std::span<const ReportFormat> report_formats() {
  static constexpr std::array formats = {
      ReportFormat{"json", "Write the whole result as JSON", write_json},
      ReportFormat{"junit", "Write JUnit XML, for CI systems", write_junit},
      ReportFormat{"csv", "Write a row a case, with its params and recorded values", write_csv},
      ReportFormat{"html", "Write one web page that needs no network", write_html},
      ReportFormat{"trace", "Write the device's timeline, for Perfetto", write_trace},
  };
  return formats;
}

void ReportFiles::add(std::string_view format, const std::string& path) {
  const auto known = std::ranges::find(report_formats(), format, &ReportFormat::name);
  if (known == report_formats().end()) {
    std::vector<std::string> names;
    for (const ReportFormat& each : report_formats()) names.emplace_back(each.name);
    fail_input({}, fmt::format("there is no report format '{}'; there are {}", format, join(names, ", ")));
  }
  // Whoever takes the option for a flag puts another option or a pipeline after it.
  const std::string extension = lower_case(std::filesystem::path(path).extension().native());
  if (path.empty() || (path.starts_with('-') && path != "-") || extension == ".yaml" || extension == ".yml") {
    fail_input({}, fmt::format("--{} takes the name of the report to write, not '{}'", format, path),
               {fmt::format("`--{} -` writes it to standard output", format)});
  }
  const std::string name = path == "-" ? standard_output_path : path;
  wanted_.push_back({&*known, name, file_replaced_by(name)});
}

void ReportFiles::reserve(const ReportFormat& kind, const std::string& path) {
  if (path.empty() || path.starts_with('-'))
    fail_input({}, fmt::format("--{} takes the name of a file, not '{}'", kind.name, path));
  wanted_.push_back({&kind, path, file_replaced_by(path)});
}

bool ReportFiles::has(std::string_view format) const {
  return std::ranges::any_of(wanted_, [&](const Wanted& wanted) { return wanted.format->name == format; });
}

bool ReportFiles::takes_standard_output() const {
  return std::ranges::count(wanted_, standard_output_path, &Wanted::path) > 0;
}

std::vector<std::string> ReportFiles::real_paths() const {
  std::vector<std::string> paths;
  for (const Wanted& wanted : wanted_) {
    if (wanted.real) paths.push_back(*wanted.real);
  }
  return paths;
}

std::vector<std::string> ReportFiles::without_shard_number() const {
  std::vector<std::string> paths;
  for (const Wanted& wanted : wanted_) {
    if (wanted.path.find("{shard}") == std::string::npos && wanted.real) paths.push_back(wanted.path);
  }
  return paths;
}

void ReportFiles::prepare(size_t shard) {
  std::map<std::filesystem::path, const char*> taken;
  for (Wanted& wanted : wanted_) {
    wanted.path = replace_all(wanted.path, "{shard}", std::to_string(shard));
    wanted.real = file_replaced_by(wanted.path);
    const auto [other, is_first] = taken.emplace(wanted.real.value_or(wanted.path), wanted.format->name);
    if (!is_first && wanted.path != "/dev/null") {
      fail_input(
          {}, fmt::format("--{} and --{} both name '{}'", other->second, wanted.format->name, wanted.path));
    }
  }
  // The first round may make a folder for one report where another was to be.
  for (int round = 0; round < 2; ++round) {
    for (const Wanted& wanted : wanted_) {
      // Closing a named pipe would tell its reader that the report is over.
      std::error_code missing;
      if (!std::filesystem::is_fifo(wanted.path, missing)) const AtomicFile trial(wanted.path);
    }
  }
}

void ReportFiles::protect(const std::filesystem::path& file, std::string_view role) const {
  if (wanted_.empty() || file.empty()) return;
  const std::filesystem::path real = real_path(file);
  for (const Wanted& wanted : wanted_) {
    std::error_code missing;
    if (!wanted.real || (wanted.real != real && !std::filesystem::equivalent(*wanted.real, real, missing)))
      continue;
    fail_input({}, fmt::format("--{} would replace the {} '{}'; give the report another name",
                               wanted.format->name, role, shown_path(file)));
  }
}

std::vector<Message> ReportFiles::write(const RunResult& run) const {
  return write_each([&](const ReportFormat& format, AtomicFile& file) { format.write(run, file); });
}

std::vector<Message> ReportFiles::write_each(
    FunctionRef<void(const ReportFormat&, AtomicFile&)> write_one) const {
  std::vector<Message> errors;
  for (const Wanted& wanted : wanted_) {
    if (wanted.format->write == nullptr) continue;
    try {
      AtomicFile file(wanted.path);
      write_one(*wanted.format, file);
      file.commit();
    } catch (const Error& error) {
      errors.push_back(Message::from(error.diagnostic()));
    }
  }
  return errors;
}

}  // namespace clpipe::core
