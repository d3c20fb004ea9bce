#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace clpipe::core {

// Just enough of C's lexical rules to find directives and names. Nothing here moves a byte, so one offset
// serves the file and every form of it.

/// Comments and line continuations become blanks, the line ends within them too.
std::string without_comments(std::string_view text);

/// Blanks the delimiters of the C++ raw strings that wrap the whole text, if any do. Returns the offset of
/// one that is never closed, or npos.
size_t unwrap_raw_strings(std::string& text);

struct Directive {
  /// `include`. Both are views of the scanned text.
  std::string_view name;
  /// The rest of the line, trimmed.
  std::string_view rest;
};

/// `code` has no comments.
std::vector<Directive> directives_of(std::string_view code);

/// Whether `code` seems to declare a variable, other than a constant, that outlives a launch. It may err
/// towards yes, and does not look into macros.
bool declares_lasting_variable(std::string code);

bool is_word_character(char c);
std::string_view leading_word(std::string_view text);
/// Where `word` first stands as a whole word, from `from` on, or npos.
size_t find_word(std::string_view text, std::string_view word, size_t from = 0);
inline bool has_word(std::string_view text, std::string_view word) {
  return find_word(text, word) != std::string_view::npos;
}

/// A C string literal for `text`.
std::string c_string_literal(std::string_view text);

}  // namespace clpipe::core
