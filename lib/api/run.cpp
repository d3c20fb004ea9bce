#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "api/errors.hpp"
#include "api/results.hpp"
#include "report/report_files.hpp"
#include "result/json_writer.hpp"
#include "result/verdict.hpp"
#include "suite/run_state.hpp"

namespace clpipe {

using detail::result_of;

const std::string& Case::id() const { return result_of(*this).id; }
const std::string& Case::file() const { return result_of(*this).file; }
const std::string& Case::device() const { return result_of(*this).device; }
Backend Case::backend() const { return static_cast<Backend>(result_of(*this).backend); }
const std::string& Case::message() const { return result_of(*this).message; }
const std::string& Case::output() const { return result_of(*this).output; }

Case::Status Case::status() const {
  static_assert(static_cast<int>(Status::not_run) == static_cast<int>(core::Status::not_run));
  return static_cast<Status>(result_of(*this).status);
}

std::map<std::string, std::string> Case::params() const {
  std::map<std::string, std::string> params;
  for (const auto& [name, value] : result_of(*this).params) params[name] = core::value_text(value);
  return params;
}

std::map<std::string, double> Case::records() const { return detail::publish(result_of(*this)).records; }
std::vector<Check> Case::checks() const { return detail::publish(result_of(*this)).checks; }
std::vector<Diagnostic> Case::diagnostics() const { return detail::publish(result_of(*this).messages); }

std::string Case::json() const {
  std::string text;
  core::JsonWriter(text).put(result_of(*this));
  return text;
}

std::vector<Case> Run::cases() const {
  std::vector<Case> cases;
  cases.reserve(state_->result.cases.size());
  for (size_t index = 0; index < state_->result.cases.size(); ++index) cases.emplace_back(state_, index);
  return cases;
}

std::vector<Diagnostic> Run::errors() const { return detail::publish(state_->result.errors); }
ExitStatus Run::exit_status() const { return state_->status; }
std::string Run::summary() const { return core::summary_line(state_->result); }
bool Run::reports_written() const { return state_->reports_written; }

void Run::write(std::string_view format, const std::filesystem::path& path) const {
  core::ReportFiles reports;
  detail::guarded([&] { reports.add(format, path); });
  const std::vector<core::Message> errors = reports.write(state_->result);
  if (!errors.empty()) detail::throw_error(core::Fault::run, errors);
}

}  // namespace clpipe
