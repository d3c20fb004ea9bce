// Words each syntax error that the passes find, and works out its correction.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "yaml/passes.hpp"

namespace clpipe::core {
namespace {

/// Each typographic quote is three bytes long.
bool ends_typographic(std::string_view text) {
  static constexpr std::string_view quotes[] = {"“", "”", "‘", "’", "„", "‚"};
  return std::ranges::any_of(quotes, [&](std::string_view quote) { return text.ends_with(quote); });
}

}  // namespace

std::optional<SyntaxError> YamlInput::explain_line(size_t offset,
                                                   const std::vector<IndentLevel>& levels) const {
  const bool is_stray = masked[offset] == stray_byte;
  const size_t begin = is_stray ? offset : skip_blanks(offset - column_of(offset));
  const size_t column = column_of(begin);
  const bool is_list = is_dash(begin);
  const auto distance = [&](size_t other) { return std::max(column, other) - std::min(column, other); };
  size_t nearest = none;
  bool is_among_items = false;
  for (const IndentLevel& level : levels) {
    is_among_items = is_among_items || (level.is_list && level.column == column);
    if (level.is_list == is_list && distance(level.column) <= distance(nearest)) nearest = level.column;
  }
  const size_t end = content_end(begin);
  if (is_stray && is_among_items && at(begin) != '-')
    return SyntaxError{begin, end, "a list item starts with '- '", Edit{begin, begin, "- "}};
  if (is_stray) return not_an_entry(begin, end, " or a list item");
  if (nearest == column || (!is_list && find_colon(begin) == none)) return std::nullopt;
  SyntaxError error{begin, end,
                    is_list ? "this list item is under no key; a list starts below a line such as 'steps:'"
                            : "this key is not part of a map"};
  if (nearest != none) {
    error.message =
        fmt::format("this {} does not line up with the ones before it", is_list ? "list item" : "key");
    error.edit = Edit{begin - column, begin, std::string(nearest, ' ')};
  }
  if (is_among_items) error.note = "or, if it starts a new item, put '- ' before it";
  return error;
}

std::optional<SyntaxError> YamlInput::wrong_line_start(size_t first) const {
  if (spelled(first, first + 3) == "```") {
    return SyntaxError{first, line_end(first),
                       "this is a Markdown fence, not YAML; remove the lines that start with ```"};
  }
  const size_t margin = first - column_of(first);
  size_t end = first;
  while (spelled(end, end + 2) == no_break_space) end = skip_blanks(end + 2);
  const size_t odd = skip(" ", margin);
  if (odd >= end) return std::nullopt;
  const std::string_view indent = spelled(margin, end);
  const std::string cause = end == first ? "tab" : "no-break space";
  return SyntaxError{
      odd, end, "YAML is indented with spaces, and this is a " + cause,
      Edit{margin, end, std::string(character_count(indent) + std::ranges::count(indent, '\t'), ' ')}};
}

std::optional<SyntaxError> YamlInput::wrong_start(size_t begin, size_t end) const {
  const std::string_view value = spelled(begin, end);
  if (value.size() > 3 && ends_typographic(value.substr(0, 3)) &&
      (ends_typographic(value) || is_quote(end - 1))) {
    return SyntaxError{begin, end, "YAML does not know typographic quotes; use straight ones",
                       Edit{begin, end, in_quotes(spelled(begin + 3, end - (is_quote(end - 1) ? 1 : 3)))}};
  }
  if (value.starts_with("!!")) {
    const size_t tag_end = std::min(name_end(begin), end);
    return SyntaxError{begin, tag_end, "a pipeline takes no YAML tags",
                       Edit{begin, skip_blanks(tag_end), ""}};
  }
  if (!is_any(is_space(begin + 1) ? "!&*|>%@`,]}-?:" : "!&*|>%@`,]}", begin)) return std::nullopt;
  return needs_quotes(begin, end, fmt::format("starts with '{}'", at(begin)),
                      at(begin) == '!' ? "in a condition, 'not' does the same and needs no quotes" : "");
}

SyntaxError YamlInput::needs_quotes(size_t begin, size_t end, std::string_view cause,
                                    std::string note) const {
  const std::string quoted = in_quotes(spelled(begin, end));
  return {begin, end, fmt::format("YAML needs quotes around a value that {}: {}", cause, abridged(quoted)),
          Edit{begin, end, quoted}, std::move(note)};
}

SyntaxError YamlInput::not_an_entry(size_t begin, size_t end, const std::string& alternative) const {
  const size_t word = word_end(begin);
  if (word > begin ? at(word) == ':' : at(word) == '-' && at(word + 1) != '-') {
    const bool is_no_break = spelled(word + 1, word + 3) == no_break_space;
    return {word, word + 1,
            fmt::format("YAML needs a space after this '{}'{}", at(word),
                        is_no_break ? ", and this one is a no-break space" : ""),
            Edit{word + 1, word + (is_no_break ? 3 : 1), " "}};
  }
  if (word > begin && is_any(" \t\n=", word)) {
    const size_t rest = skip(" \t=", word);
    return {begin, word, "a ':' is missing after this key", Edit{word, rest, at(rest) == '\n' ? ":" : ": "}};
  }
  if (spelled(begin, begin + 2) != "//") return {begin, end, "expected 'key: value'" + alternative + " here"};
  return {begin, end, "a YAML comment starts with '#'", Edit{begin, begin + 2, "#"}};
}

SyntaxError YamlInput::text_after(size_t begin, size_t end, bool takes_text) const {
  const bool is_quoted = is_quote(begin);
  const size_t rest = skip_blanks(end);
  SyntaxError error{rest, content_end(rest),
                    fmt::format("unexpected text after the closing {}", is_quoted ? "quote" : "bracket")};
  if (skip(",;]} ", rest) >= error.end) {
    error.edit = Edit{end, error.end, ""};
  } else if ((is_quoted || takes_text) && error.end <= line_end(begin)) {
    const size_t quotes = is_quoted && at(error.end - 1) == at(begin) && rest == end ? 1 : 0;
    error.edit = Edit{begin, error.end, in_quotes(spelled(begin + quotes, error.end - quotes))};
  }
  return error;
}

SyntaxError YamlInput::missing_comma(size_t end, size_t next) const {
  if (end == next && is_quote(end - 1)) {
    return {next, next + 1, "unexpected text after the closing quote", std::nullopt,
            "an earlier quote on this line may have been left open"};
  }
  if (at(next) == ':') return {next, next + 1, "unexpected ':'; a map inside a map needs its own { }"};
  return {end - 1, end, "a ',' is missing after this", Edit{end, end, ","}};
}

SyntaxError YamlInput::unclosed_quote(size_t open, bool in_brackets) const {
  std::string_view inside = trim(spelled(open, line_end(open)));
  if (in_brackets) inside = inside.substr(0, inside.find_last_not_of(",]} ") + 1);
  const size_t end = open + inside.size();
  SyntaxError error{open, end, "this quote is never closed", Edit{end, end, std::string(1, at(open))}};
  if (ends_typographic(inside)) {
    error.message = "this quote is closed by a typographic one, which YAML does not know";
    error.edit->begin -= 3;
  }
  if (in_brackets && inside.find_first_of(":]}") != none) error.edit.reset();
  return error;
}

SyntaxError YamlInput::unclosed(const std::vector<size_t>& brackets, size_t end) const {
  std::string closers;
  for (const size_t open : brackets) {
    if (line_end(open) >= end) closers.insert(0, 1, closer_of(open));
  }
  return {brackets.back(), brackets.back() + 1, fmt::format("this '{}' is never closed", at(brackets.back())),
          closers.empty() ? std::nullopt : std::optional(Edit{end, end, closers})};
}

void YamlInput::report(std::vector<SyntaxError> errors) const {
  std::ranges::stable_sort(errors, {}, &SyntaxError::begin);
  for (auto error = errors.begin(); error != errors.end();) {
    const SyntaxError& first = *error;
    std::vector<Edit> edits;
    do {
      if (error->edit) edits.push_back(*error->edit);
      ++error;
    } while (first.edit && error != errors.end() && error->edit && error->is_warning == first.is_warning &&
             error->begin <= line_end(first.begin));
    std::vector<std::string> notes;
    if (!edits.empty()) notes.push_back(corrected_line(*file, edits));
    if (!first.note.empty()) notes.push_back(first.note);
    const Location where = place(first.begin, first.end);
    first.is_warning ? mistakes.warn(where, first.message, notes)
                     : mistakes.error(where, first.message, notes);
  }
}

}  // namespace clpipe::core
