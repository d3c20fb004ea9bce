#include "yaml/correction.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

constexpr size_t longest_quotation = 100;

size_t whole_characters(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && (text[at] & 0xc0) == 0x80) --at;
  return at;
}

}  // namespace

std::string corrected_line(const SourceFile& file, const std::vector<Edit>& edits) {
  const std::string_view text = file.text();
  const size_t first = edits.front().begin;
  size_t at = file.line_start(file.line_of(first));
  std::string line;
  if (first - at > longest_quotation) {
    at = whole_characters(text, first - longest_quotation / 2);
    line = "...";
  }
  for (const Edit& edit : edits) {
    if (edit.begin < at || edit.begin - at > longest_quotation || line.size() > 3 * longest_quotation) break;
    line.append(text.substr(at, edit.begin - at)).append(edit.text);
    at = edit.end;
  }
  const std::string_view rest = text.substr(at, 2 * longest_quotation);
  return fmt::format("write it as:\n{}{}", line, abridged(rest.substr(0, rest.find('\n'))));
}

std::string in_quotes(std::string_view text) {
  const char quote = text.find_first_of("\"\\") == std::string_view::npos ? '"' : '\'';
  std::string quoted(1, quote);
  for (const std::string_view line : split(text, '\n')) {
    if (quoted.size() > 1) quoted += ' ';
    for (const char c : trim(line)) quoted.append(c == quote ? 2 : 1, c);
  }
  return quoted + quote;
}

std::string abridged(std::string_view text) {
  const size_t end = whole_characters(text, std::min(text.find('\n'), longest_quotation));
  return end < text.size() ? std::string(text.substr(0, end)) + "..." : std::string(text);
}

}  // namespace clpipe::core
