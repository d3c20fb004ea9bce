#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>

#include "base/source.hpp"

namespace clpipe::core {

/// Answers what lies at an offset of some YAML. A search that finds nothing gives the end of the text.
struct YamlText {
  static constexpr size_t none = std::string_view::npos;
  static constexpr std::string_view white_space = " \t\n";
  static constexpr std::string_view no_break_space = "\u00a0";

  std::shared_ptr<const SourceFile> file;
  /// The file or its masked copy, up to the end of one document.
  std::string_view text;

  char at(size_t offset) const { return offset < text.size() ? text[offset] : '\n'; }
  bool is_any(std::string_view bytes, size_t offset) const { return bytes.find(at(offset)) != none; }
  bool is_space(size_t offset) const { return is_any(white_space, offset); }
  bool is_quote(size_t offset) const { return is_any("\"'", offset); }
  bool is_dash(size_t offset) const { return at(offset) == '-' && is_space(offset + 1); }
  bool is_colon(size_t offset) const { return at(offset) == ':' && is_space(offset + 1); }
  bool ends_item(size_t offset) const { return is_any(",]}", offset); }
  char closer_of(size_t open) const { return at(open) == '[' ? ']' : at(open) == '{' ? '}' : ')'; }

  size_t find(std::string_view bytes, size_t offset) const {
    return std::min(text.find_first_of(bytes, offset), text.size());
  }
  size_t skip(std::string_view bytes, size_t offset) const {
    return std::min(text.find_first_not_of(bytes, offset), text.size());
  }
  size_t skip_blanks(size_t offset) const { return skip(" \t", offset); }
  size_t word_end(size_t offset) const {
    return skip("abcdefghijklmnopqrstuvwxyz_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", offset);
  }
  /// The end of an anchor, an alias or a tag.
  size_t name_end(size_t offset) const { return find(" \t\n,[]{}", offset); }
  size_t line_end(size_t offset) const {
    const size_t line = file->line_of(offset);
    return std::min(line < file->line_count() ? file->line_start(line + 1) - 1 : none, text.size());
  }
  /// Counts bytes, from 0.
  size_t column_of(size_t offset) const { return offset - file->line_start(file->line_of(offset)); }

  /// The next byte that is neither white space nor in a comment.
  size_t next_content(size_t offset) const {
    while (at(offset = skip(white_space, offset)) == '#') offset = line_end(offset);
    return offset;
  }
  /// The end of what the line holds from `begin` on, without its comment and its last blanks.
  size_t content_end(size_t begin) const {
    size_t end = begin;
    for (size_t word = begin; !is_any("\n#", word); word = skip_blanks(end)) end = find(white_space, word);
    return end;
  }
  /// The first `: ` in what the line holds from `begin` on, or none.
  size_t find_colon(size_t begin) const {
    for (size_t offset = begin, end = content_end(begin); offset < end; ++offset) {
      if (is_colon(offset)) return offset;
    }
    return none;
  }
  /// The quote that closes the one at `open`.
  size_t closing_quote(size_t open) const {
    const std::string_view escape = at(open) == '"' ? "\\" : "''";
    size_t offset = open + 1;
    for (; offset < text.size(); ++offset) {
      if (text.substr(offset).starts_with(escape)) {
        ++offset;
      } else if (text[offset] == text[open]) {
        break;
      }
    }
    return std::min(offset, text.size());
  }

  /// The bytes as the file has them.
  std::string_view spelled(size_t begin, size_t end) const {
    return std::string_view(file->text()).substr(begin, end - begin);
  }
  Location place(size_t begin, size_t end) const {
    return {file, static_cast<uint32_t>(begin), static_cast<uint32_t>(end - begin)};
  }
};

}  // namespace clpipe::core
