// The traps that values have both in blocks and inside brackets.

#include <fmt/core.h>

#include <array>

#include "base/text.hpp"
#include "pipeline/keys.hpp"
#include "pipeline/scanner.hpp"

namespace clpipe::core {
namespace {

constexpr std::array<std::string_view, 6> typographic_quotes = {"“", "”", "‘", "’", "„", "‚"};
constexpr size_t typographic_size = 3;

bool is_typographic(std::string_view text) {
  for (const std::string_view quote : typographic_quotes) {
    if (text == quote) return true;
  }
  return false;
}

bool ends_typographic(std::string_view text) {
  return text.size() >= typographic_size && is_typographic(text.substr(text.size() - typographic_size));
}

}  // namespace

/// None if the document ends first, or with `same_line` the line.
size_t TrapScanner::closing_quote(size_t open, bool same_line) const {
  const char quote = at(open);
  for (size_t offset = open + 1; offset < text_.size(); ++offset) {
    const char c = text_[offset];
    if (c == '\n' && same_line) return none;
    if ((c == '\\' && quote == '"' && at(offset + 1) != '\n') ||
        (c == '\'' && c == quote && at(offset + 1) == c)) {
      ++offset;
    } else if (c == quote) {
      return offset;
    }
  }
  return none;
}

void TrapScanner::quoted(bool in_flow) {
  const size_t open = at_;
  size_t close = closing_quote(open, true);
  if (close == none) {
    // A quote that was left open may pair with one further down, and swallow the steps between.
    const size_t indent = column_of(skip_blanks(open - column_of(open)));
    const auto continues = [&](size_t start) {
      const bool is_entry = is_dash(start) || at(start) == '{' || is_colon(word_end(start));
      const bool follows_comma = at(text_.find_last_not_of(" \t\n", start - 1)) == ',';
      return is_inside_block(start) &&
             !(in_flow && is_entry && (follows_comma || column_of(start) <= indent));
    };
    const size_t second_line = text_.find_first_not_of(" \t\n", line_end(open));
    if (continues(second_line)) close = closing_quote(open, false);
    for (size_t start = second_line; close != none && start <= close;
         start = text_.find_first_not_of(" \t\n", line_end(start))) {
      if (!continues(start)) close = none;
    }
  }
  if (close != none) {
    at_ = close + 1;
    return;
  }
  std::string_view inside = trim(spelled(open, line_end(open)));
  if (in_flow) inside = inside.substr(0, inside.find_last_not_of(",]} ") + 1);
  const size_t end = open + inside.size();
  const bool is_curly = ends_typographic(inside);
  Trap trap{open, end,
            is_curly ? "this quote is closed by a typographic one, which YAML does not know"
                     : "this quote is never closed"};
  if (!in_flow || inside.find_first_of(":]}") == none) {
    trap.edit = Edit{end - (is_curly ? typographic_size : 0), end, std::string(1, at(open))};
  }
  give_up(std::move(trap));
}

bool TrapScanner::starts_badly(size_t begin) const {
  const char c = at(begin);
  return std::string_view("!&*|>%@`,]}").find(c) != none ||
         ((c == '-' || c == '?' || c == ':') && is_space(begin + 1));
}

bool TrapScanner::check_start(size_t begin, size_t end) {
  if (check_typographic_quotes(begin, end)) return true;
  if (!starts_badly(begin)) return false;
  if (spelled(begin, end).starts_with("!!")) {
    const size_t tag_end = std::min(name_end(begin), end);
    traps_.push_back(
        {begin, tag_end, "a pipeline takes no YAML tags", Edit{begin, skip_blanks(tag_end), ""}});
  } else {
    const char first = at(begin);
    require_quotes(begin, end, fmt::format("starts with '{}'", first));
    if (first == '!') traps_.back().note = "in a condition, 'not' does the same and needs no quotes";
  }
  spoil(begin, end);
  return true;
}

bool TrapScanner::check_typographic_quotes(size_t begin, size_t end) {
  const std::string_view text = spelled(begin, end);
  if (text.size() <= typographic_size || !is_typographic(text.substr(0, typographic_size))) return false;
  std::string_view inside = text.substr(typographic_size);
  if (!ends_typographic(inside) && !inside.ends_with('"') && !inside.ends_with('\'')) return false;
  inside.remove_suffix(ends_typographic(inside) ? typographic_size : 1);
  traps_.push_back({begin, end, "YAML does not know typographic quotes; use straight ones",
                    Edit{begin, end, in_quotes(inside)}});
  spoil(begin, end);
  return true;
}

void TrapScanner::require_quotes(size_t begin, size_t end, std::string_view cause) {
  const std::string quoted = in_quotes(spelled(begin, end));
  traps_.push_back({begin, end,
                    fmt::format("YAML needs quotes around a value that {}: {}", cause, abridged(quoted)),
                    Edit{begin, end, quoted}});
  mask(begin, end);
}

/// The parser gives the same event for `null` as for a value that was left out.
void TrapScanner::keep_null_as_text(size_t begin, size_t end) {
  const std::string_view text = spelled(begin, end);
  if (text == "null" || text == "~" || text == "Null" || text == "NULL") mask(begin, end);
}

/// Where the word before a colon starts, if that is more likely a further key than part of the value.
size_t TrapScanner::second_key(size_t begin, size_t colon) const {
  size_t start = colon;
  while (start > begin && !is_space(start - 1)) --start;
  const bool is_word = start > begin && start < colon && word_end(start) == colon;
  if (!is_word || spelled(begin, start).find('?') != none) return none;
  return !takes_text(key_) || column_of(start) < start - begin ? start : none;
}

void TrapScanner::missing_colon(size_t key) {
  const size_t end = word_end(key);
  const size_t next = skip_blanks(end);
  const size_t rest = at(next) == '=' ? skip_blanks(next + 1) : next;
  give_up({key, end, "a ':' is missing after this key", Edit{end, rest, at(rest) == '\n' ? ":" : ": "}});
}

void TrapScanner::missing_space(size_t after) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  const bool is_no_break = text_.substr(after + 1).starts_with(no_break_space);
  give_up({after, after + 1,
           fmt::format("YAML needs a space after this '{}'{}", at(after),
                       is_no_break ? ", and this one is a no-break space" : ""),
           Edit{after + 1, after + 1 + (is_no_break ? no_break_space.size() : 0), " "}});
}

}  // namespace clpipe::core
