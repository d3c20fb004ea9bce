#include "report/annotations.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/text.hpp"
#include "report/terminal.hpp"
#include "report/wording.hpp"
#include "result/fields.hpp"
#include "result/verdict.hpp"

namespace clpipe::core {
namespace {

std::string command_data(std::string_view text) {
  return replace_all(replace_all(printable(trim(text)), "%", "%25"), "\n", "%0A");
}

std::string command_property(std::string_view text) {
  return replace_all(replace_all(command_data(text), ":", "%3A"), ",", "%2C");
}

/// GitHub finds a file by its path from the top of the checkout.
std::string path_in_workspace(const std::string& file) {
  const char* workspace = std::getenv("GITHUB_WORKSPACE");
  std::error_code failure;
  const auto path = std::filesystem::relative(file, workspace != nullptr ? workspace : ".", failure);
  return path.empty() || *path.begin() == ".." ? file : path.string();
}

}  // namespace

std::string Annotations::of(const Message& message, std::string_view title) {
  const std::string_view level = word_for(message.severity);
  if (!marked_.insert(fmt::format("{}:{}:{}", level, message.line, message.file)).second) return {};
  std::string place;
  if (!message.file.empty())
    place = fmt::format("file={},", command_property(path_in_workspace(message.file)));
  if (message.line > 0) place += fmt::format("line={},", message.line);
  if (message.column > 0) place += fmt::format("col={},", message.column);
  return fmt::format("::{} {}title={}::{}\n", level, place, command_property(title),
                     command_data(message.text));
}

std::string Annotations::of(const CaseResult& result) {
  std::string commands;
  bool explained = false;
  for (const Message& message : result.messages) {
    if (message.file.empty()) continue;
    commands += of(message, result.id);
    explained = explained || message.severity == Severity::error;
  }
  if (!went_wrong(result.status)) return commands;
  for (const CheckResult& check : result.checks) {
    if (check.status != Status::failed) continue;
    commands += of({.file = check.file, .line = check.line, .text = failed_check_text(check)}, result.id);
    explained = true;
  }
  if (!explained)
    commands += of({.file = result.file, .line = result.line, .text = result.message}, result.id);
  return commands;
}

}  // namespace clpipe::core
