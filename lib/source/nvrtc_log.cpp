#include "source/nvrtc_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

struct NvrtcMessage {
  /// `file:line`. It is empty for a line of the log that names no place.
  std::string place;
  size_t column = 1;
  bool is_error = false;
  std::string text;
  std::string_view source_line;
};

NvrtcMessage read_nvrtc_heading(std::string_view line) {
  for (const std::string_view kind :
       {"): error", "): catastrophic error", "): internal error", "): warning"}) {
    const size_t close = line.find(kind);
    if (close == std::string_view::npos) continue;
    const size_t open = line.rfind('(', close);
    const size_t colon = line.find(": ", close + kind.size());
    if (open == std::string_view::npos || colon == std::string_view::npos) continue;
    return {.place = fmt::format("{}:{}", line.substr(0, open), line.substr(open + 1, close - open - 1)),
            .is_error = kind.ends_with("error"),
            .text = std::string(line.substr(colon + 2))};
  }
  return {.text = std::string(line)};
}

/// Gives an undefined name Clang's words, which tell a type from a value. Returns whether it was one.
bool reword_undefined_name(NvrtcMessage& message) {
  constexpr std::string_view opening = "identifier \"";
  if (!message.text.starts_with(opening) || !message.text.ends_with("\" is undefined")) return false;
  const std::string name(leading_word(std::string_view(message.text).substr(opening.size())));
  const std::string_view after =
      message.source_line.substr(std::min(message.column - 1 + name.size(), message.source_line.size()));
  const bool is_type = !leading_word(trim(after)).empty() || after.starts_with("* ") ||
                       (after.starts_with(" *") && !after.starts_with(" * "));
  message.text = fmt::format("{} '{}'", is_type ? "unknown type name" : "use of undeclared identifier", name);
  return true;
}

std::vector<NvrtcMessage> read_nvrtc_messages(std::string_view log) {
  constexpr size_t indent = 2;
  const std::vector<std::string_view> lines = split(log, '\n');
  std::vector<NvrtcMessage> messages;
  for (size_t k = 0; k < lines.size(); ++k) {
    const bool continues = !messages.empty() && !messages.back().place.empty() && lines[k].starts_with(' ');
    if (!continues) {
      messages.push_back(read_nvrtc_heading(lines[k]));
    } else if (trim(lines[k]) == "^" && messages.back().source_line.empty() && lines[k - 1].size() > indent) {
      messages.back().column = std::max(lines[k].find('^'), indent) - indent + 1;
      messages.back().source_line = lines[k - 1].substr(indent);
    }
  }
  return messages;
}

}  // namespace

NvrtcLog read_nvrtc_log(std::string_view log) {
  constexpr std::string_view name_pragma = "#pragma nv_mangled_name";
  NvrtcLog result;
  std::vector<NvrtcMessage> kept;
  std::string explained_place;
  for (NvrtcMessage& message : read_nvrtc_messages(log)) {
    const bool is_undefined = reword_undefined_name(message);
    if (message.source_line.starts_with(name_pragma)) {
      if (message.is_error)
        result.objections.emplace(trim(message.source_line.substr(name_pragma.size())), message.text);
      continue;
    }
    result.has_source_errors = result.has_source_errors || message.is_error;
    // One unknown type in a declaration draws many errors, of which the first is seldom the cause.
    if (message.is_error && !is_undefined && message.place == explained_place) continue;
    if (is_undefined && std::exchange(explained_place, message.place) != message.place) {
      while (!kept.empty() && (kept.back().place == message.place || kept.back().text.empty()))
        kept.pop_back();
    }
    kept.push_back(std::move(message));
  }
  for (const NvrtcMessage& message : kept) {
    if (!message.place.empty())
      result.text +=
          fmt::format("{}:{}: {}: ", message.place, message.column, message.is_error ? "error" : "warning");
    result.text += message.text + "\n";
  }
  return result;
}

}  // namespace clpipe::core
