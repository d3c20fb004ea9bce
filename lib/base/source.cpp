#include "base/source.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

/// Where YAML's double-quoted text spells its next byte, at or after `at`, which is moved past it. Blanks may
/// come from folded lines, so only the other bytes are matched.
size_t take_quoted_byte(std::string_view spelled, size_t& at, char byte) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto is_one_of = [&](size_t k, std::string_view set) {
    return k < spelled.size() && set.find(spelled[k]) != set.npos;
  };
  const bool continues_escape = (byte & 0xc0) == 0x80 && at < spelled.size() && spelled[at] != byte;
  if (blanks.find(byte) != blanks.npos || continues_escape) return at;
  while (is_one_of(at, blanks) || (is_one_of(at, "\\") && is_one_of(at + 1, " \t\r\nnrt")))
    at += spelled[at] == '\\' ? 2 : 1;
  const size_t length = !is_one_of(at, "\\")     ? 1
                        : is_one_of(at + 1, "x") ? 4
                        : is_one_of(at + 1, "u") ? 6
                        : is_one_of(at + 1, "U") ? 10
                                                 : 2;
  return std::exchange(at, std::min(at + length, spelled.size()));
}

}  // namespace

SourceFile::SourceFile(std::string path, std::string text)
    : path_(std::move(path)), text_(std::move(text)), line_starts_{0} {
  for (size_t at = text_.find('\n'); at != std::string::npos; at = text_.find('\n', at + 1)) {
    line_starts_.push_back(static_cast<uint32_t>(at + 1));
  }
}

size_t SourceFile::line_of(size_t offset) const {
  return std::upper_bound(line_starts_.begin(), line_starts_.end(), offset) - line_starts_.begin();
}

std::string_view SourceFile::line_text(size_t line) const {
  std::string_view rest = std::string_view(text_).substr(line_start(line));
  rest = rest.substr(0, rest.find('\n'));
  if (rest.ends_with('\r')) rest.remove_suffix(1);
  return rest;
}

size_t Location::line() const { return file ? file->line_of(offset) : 0; }

size_t Location::column() const {
  if (!file) return 0;
  const size_t start = file->line_start(line());
  return 1 + character_count(std::string_view(file->text()).substr(start, offset - start));
}

std::string Location::brief() const { return path() + ":" + std::to_string(line()); }

Location Location::through(const Location& last) const {
  if (file != last.file || last.offset + last.length < offset) return *this;
  return {file, offset, last.offset + last.length - offset};
}

SourceText SourceText::standalone(std::string origin, std::string text) {
  const auto length = static_cast<uint32_t>(text.size());
  auto file = std::make_shared<const SourceFile>(std::move(origin), text);
  return {std::move(text), {std::move(file), 0, length}};
}

std::vector<uint32_t> SourceText::file_offsets() const {
  std::vector<uint32_t> offsets(text.size() + 1, where.offset);
  if (!where.file) return offsets;
  // The value is, near enough, its spelling with some bytes left out. A byte that an escape or a fold
  // made is not found close by, and takes the place of its neighbour.
  constexpr size_t look_ahead = 256;
  const std::string_view spelled = where.file->text();
  size_t at = std::min<size_t>(where.offset, spelled.size());
  const bool has_escapes = at > 0 && spelled[at - 1] == '"';
  for (size_t k = 0; k < text.size(); ++k) {
    if (has_escapes) {
      offsets[k] = static_cast<uint32_t>(take_quoted_byte(spelled, at, text[k]));
      continue;
    }
    const std::string_view ahead = spelled.substr(at, look_ahead);
    const size_t found = text[k] == ' ' ? ahead.substr(0, 2).find_first_of(" \n") : ahead.find(text[k]);
    offsets[k] = static_cast<uint32_t>(found == std::string_view::npos ? at : at + found);
    if (found != std::string_view::npos) at += found + 1;
  }
  offsets.back() = static_cast<uint32_t>(at);
  return offsets;
}

}  // namespace clpipe::core
