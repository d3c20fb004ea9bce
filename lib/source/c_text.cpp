#include "source/c_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

constexpr size_t not_found = std::string_view::npos;

/// The length of the backslash and line end at `at`, or 0.
size_t continuation_at(std::string_view text, size_t at) {
  if (text[at] != '\\') return 0;
  const size_t end = text.find_first_not_of(" \t\r", at + 1);
  return end != not_found && text[end] == '\n' ? end + 1 - at : 0;
}

/// The length of the comment at `at`, or 0.
size_t comment_at(std::string_view text, size_t at) {
  if (text[at] != '/') return 0;
  if (text.substr(at).starts_with("/*")) return std::min(text.find("*/", at + 2), text.size() - 2) + 2 - at;
  if (!text.substr(at).starts_with("//")) return 0;
  size_t end = at;
  while (end < text.size() && text[end] != '\n') end += std::max<size_t>(continuation_at(text, end), 1);
  return end - at;
}

/// Just past the literal that starts at `at`. One that is never closed ends with its line.
size_t literal_end(std::string_view text, size_t at) {
  size_t end = at + 1;
  while (end < text.size() && text[end] != text[at] && text[end] != '\n') {
    end += text[end] == '\\' ? std::max<size_t>(continuation_at(text, end), 2) : 1;
  }
  return end + 1;
}

size_t next_token(std::string_view text, size_t at) {
  while ((at = text.find_first_not_of(" \t\r\n\f", at)) != not_found) {
    const size_t comment = comment_at(text, at);
    if (comment == 0) return at;
    at += comment;
  }
  return text.size();
}

/// `statement` is one at file scope, less its semicolon and whatever its brackets hold.
bool is_variable(std::string_view statement) {
  for (const std::string_view word : {"typedef", "constant", "__constant", "sampler_t"}) {
    if (has_word(statement, word)) return false;
  }
  if (statement.find('=') != not_found) return true;
  return !statement.empty() && !statement.ends_with(')') && !statement.ends_with('}');
}

}  // namespace

std::string without_comments(std::string_view text) {
  std::string code(text);
  for (size_t at = 0; at < text.size();) {
    if (text[at] == '"' || text[at] == '\'') {
      at = literal_end(text, at);
      continue;
    }
    const size_t length = comment_at(text, at) + continuation_at(text, at);
    std::fill_n(&code[at], length, ' ');
    at += std::max<size_t>(length, 1);
  }
  return code;
}

size_t unwrap_raw_strings(std::string& text) {
  constexpr size_t longest_tag = 16;
  size_t at = next_token(text, 0);
  while (text.compare(at, 2, "R\"") == 0) {
    const size_t open = text.find('(', at);
    if (open - at > longest_tag + 2) return at;
    const std::string closing = fmt::format("){}\"", text.substr(at + 2, open - at - 2));
    const size_t close = text.find(closing, open);
    if (close == not_found) return at;
    std::fill_n(&text[at], open + 1 - at, ' ');
    std::fill_n(&text[close], closing.size(), ' ');
    at = next_token(text, close);
    if (text[at] == ';' || text[at] == ',') text[at] = ' ';
    at = next_token(text, at);
  }
  return not_found;
}

std::vector<Directive> directives_of(std::string_view code) {
  std::vector<Directive> found;
  for (size_t at = 0; (at = code.find_first_not_of(" \t\r\n\f\v", at)) != not_found;) {
    const std::string_view line = code.substr(at, code.find('\n', at) - at);
    at += line.size();
    if (!line.starts_with('#') && !line.starts_with("%:")) continue;
    const std::string_view body = trim(line.substr(line[0] == '#' ? 1 : 2));
    const std::string_view name = leading_word(body);
    if (!name.empty()) found.push_back({name, trim(body.substr(name.size()))});
  }
  return found;
}

bool declares_lasting_variable(std::string code) {
  for (const Directive& directive : directives_of(code)) {
    const size_t start = code.find_last_of("#%", directive.name.data() - code.data());
    std::fill(&code[start], &code[code.find('\n', start) == not_found ? code.size() : code.find('\n', start)],
              ' ');
  }
  std::string statement;
  int depth = 0;
  for (size_t at = 0; at < code.size(); ++at) {
    const char c = code[at];
    if (c == '"' || c == '\'') at = literal_end(code, at) - 1;
    if (c == ')' || c == '}') --depth;
    if (depth > 0 && c == 's' && !is_word_character(code[at - 1]) &&
        leading_word(std::string_view(code).substr(at)) == "static") {
      return true;
    }
    if (depth == 0 && c == ';' && is_variable(trim(statement))) return true;
    const bool ends_function =
        depth == 0 && c == '}' && statement.find('=') == not_found &&
        trim(std::string_view(statement).substr(0, statement.size() - 1)).ends_with(')');
    if (depth == 0) statement += c;
    if (depth == 0 && (c == ';' || ends_function)) statement.clear();
    if (c == '(' || c == '{') ++depth;
  }
  return false;
}

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

std::string_view leading_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_word_character) - text.begin());
}

size_t find_word(std::string_view text, std::string_view word, size_t from) {
  if (word.empty()) return not_found;
  for (size_t at = text.find(word, from); at != not_found; at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !is_word_character(text[at - 1])) &&
        (end == text.size() || !is_word_character(text[end]))) {
      return at;
    }
  }
  return not_found;
}

std::string c_string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

}  // namespace clpipe::core
