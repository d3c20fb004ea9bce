#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clpipe::core {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string_view without_byte_order_mark(std::string_view text);

/// The offset of the first byte that is not part of valid UTF-8, or npos.
size_t first_invalid_utf8(std::string_view text);
size_t character_count(std::string_view text);

/// Valid UTF-8 that cannot steer a terminal: control characters other than tab and line feed, and stray
/// bytes, are shown as `\x1b`.
std::string printable(std::string_view text);

/// Like `printable`, with line feeds escaped too.
std::string printable_line(std::string_view text);
/// Quotes a word for a POSIX shell, if it needs that. Control characters take bash's `$'...'`.
std::string shell_quoted(const std::string& word);

/// `1 case`, `2 cases`.
std::string counted(uint64_t count, std::string_view noun);
/// `512 B`, `1.5 GiB`.
std::string byte_size(uint64_t bytes);

/// The candidate of which `word` is most likely a misspelling, or empty.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);
/// `; did you mean 'x'?` to end a message with, or empty.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace clpipe::core
