// The traps of YAML's block style: indentation, and values that run to the end of their line.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "pipeline/keys.hpp"
#include "pipeline/scanner.hpp"

namespace clpipe::core {

/// Moves to the first byte of the next line that holds something.
bool TrapScanner::next_line() {
  const size_t from = std::min(at_, text_.size());
  at_ = next_content(from);
  const size_t start = at_ < text_.size() ? at_ - column_of(at_) : at_;
  // The parser refuses a tab even on a line that is otherwise empty.
  for (size_t offset = from; offset < start; ++offset) {
    if (text_[offset] == '\t') scan_.masked[offset] = ' ';
  }
  if (at_ == text_.size()) return false;
  const size_t end = at_;
  while (text_.substr(at_).starts_with("\xc2\xa0")) at_ = skip_blanks(at_ + 2);
  const std::string_view indent = text_.substr(start, at_ - start);
  const size_t odd = indent.find_first_not_of(' ');
  if (odd == none) return true;
  const size_t width = character_count(indent) + std::count(indent.begin(), indent.end(), '\t');
  give_up(
      {start + odd, at_,
       fmt::format("YAML is indented with spaces, and this is a {}", end == at_ ? "tab" : "no-break space"),
       Edit{start, at_, std::string(width, ' ')}});
}

void TrapScanner::line() {
  const size_t first = at_;
  if (text_.substr(first).starts_with("```")) {
    give_up(
        {first, line_end(first), "this is a Markdown fence, not YAML; remove the lines that start with ```"});
  }
  while (is_dash(at_)) {
    enter(true);
    key_ = {};
    for (++at_; at(at_) == ' ' || at(at_) == '\t'; ++at_) scan_.masked[at_] = ' ';
  }
  const size_t colon = key_colon();
  if (colon == none) {
    if (at_ == first && !(awaits_value_ && is_inside_block(at_))) not_a_key(at_);
    value(false);
    return;
  }
  if (at(at_) == '-' && (word_end(at_ + 1) == colon || at(at_ + 1) == '{' || at(at_ + 1) == '\xc2')) {
    missing_space(at_);
  }
  enter(false);
  skip_anchor();
  key_ = trim(spelled(at_, colon));
  keep_null_as_text(at_, at_ + key_.size());
  if (key_.empty()) give_up({colon, colon + 1, "a key is missing before this ':'"});
  check_start(at_, at_ + key_.size());
  for (at_ = colon + 1; at(at_) == ' ' || at(at_) == '\t'; ++at_) scan_.masked[at_] = ' ';
  value(true);
}

/// Opens a list or a map at this dash or key, or returns to the one that it belongs to.
void TrapScanner::enter(bool is_list) {
  const size_t column = column_of(at_);
  const bool is_child =
      is_inside_block(at_) || (is_list && !levels_.back().is_list && column == levels_.back().column);
  if (awaits_value_ && is_child) {
    levels_.push_back({column, is_list});
  } else {
    const auto same = std::find_if(levels_.rbegin(), levels_.rend(), [&](const Level& level) {
      return level.column == column && level.is_list == is_list;
    });
    if (same == levels_.rend()) misindented(is_list);
    levels_.erase(same.base(), levels_.end());
  }
  awaits_value_ = true;
  count_node(levels_.size());
}

void TrapScanner::misindented(bool is_list) {
  const size_t column = column_of(at_);
  const auto distance = [&](size_t other) { return std::max(column, other) - std::min(column, other); };
  size_t nearest = none;
  bool is_among_items = false;
  for (const Level& level : levels_) {
    is_among_items = is_among_items || (level.is_list && level.column == column);
    if (level.is_list != is_list) continue;
    if (nearest == none || distance(level.column) <= distance(nearest)) nearest = level.column;
  }
  Trap trap{at_, plain_end(at_)};
  if (nearest == none) {
    trap.message = is_list ? "this list item is under no key; a list starts below a line such as 'steps:'"
                           : "this key is not part of a map";
  } else {
    trap.message =
        fmt::format("this {} does not line up with the ones before it", is_list ? "list item" : "key");
    trap.edit = Edit{at_ - column, at_, std::string(nearest, ' ')};
  }
  if (is_among_items) trap.note = "or, if it starts a new item, put '- ' before it";
  give_up(std::move(trap));
}

void TrapScanner::not_a_key(size_t begin) {
  const size_t end = std::max(plain_end(begin), begin + 1);
  const size_t word = word_end(begin);
  if (at(begin) == '-' && at(begin + 1) != '-') missing_space(begin);
  if (word > begin && at(word) == ':') missing_space(word);
  Trap trap{begin, end, "expected 'key: value' or a list item here"};
  const bool in_list = std::any_of(levels_.begin(), levels_.end(), [&](const Level& level) {
    return level.is_list && level.column == column_of(begin);
  });
  if (in_list) {
    trap.message = "a list item starts with '- '";
    trap.edit = Edit{begin, begin, "- "};
  } else if (word > begin && (is_space(word) || at(word) == '=')) {
    missing_colon(begin);
  } else if (spelled(begin, end).starts_with("//")) {
    trap.message = "a YAML comment starts with '#'";
    trap.edit = Edit{begin, begin + 2, "#"};
  }
  give_up(std::move(trap));
}

/// The end of what the line holds before any comment.
size_t TrapScanner::plain_end(size_t begin) const {
  size_t end = begin;
  for (size_t offset = begin; at(offset) != '\n'; ++offset) {
    if (at(offset) == '#' && (offset == begin || is_space(offset - 1))) break;
    if (!is_space(offset)) end = offset + 1;
  }
  return end;
}

size_t TrapScanner::find_colon(size_t begin, size_t end) const {
  for (size_t offset = begin; offset < end; ++offset) {
    if (is_colon(offset)) return offset;
  }
  return none;
}

/// The colon of the key that starts here, if one does.
size_t TrapScanner::key_colon() const {
  const size_t begin = at(at_) == '&' ? skip_blanks(name_end(at_)) : at_;
  if (at(begin) == '[' || at(begin) == '{') return none;
  if (at(begin) != '"' && at(begin) != '\'') return find_colon(begin, plain_end(begin));
  const size_t close = closing_quote(begin, true);
  return close != none && is_colon(skip_blanks(close + 1)) ? skip_blanks(close + 1) : none;
}

void TrapScanner::skip_anchor() {
  if (at(at_) == '&' && word_end(at_ + 1) > at_ + 1 && !is_colon(name_end(at_) - 1)) {
    at_ = skip_blanks(name_end(at_));
  }
}

void TrapScanner::value(bool after_key) {
  skip_anchor();
  const char c = at(at_);
  if (c == '\n' || c == '#') return;
  awaits_value_ = false;
  if (c == '"' || c == '\'' || c == '[' || c == '{') {
    enclosed_value();
  } else if (c == '*' && word_end(at_ + 1) > at_ + 1 && name_end(at_) == plain_end(at_)) {
    at_ = name_end(at_);
  } else if ((c != '|' && c != '>') || !block_scalar()) {
    plain_value(after_key);
  }
}

/// A value in quotes or brackets. If it is wrong but keeps to its line, the rest of the file is still read.
void TrapScanner::enclosed_value() {
  const size_t begin = at_;
  const bool is_quoted = at(begin) == '"' || at(begin) == '\'';
  const bool is_text = takes_text(key_);
  try {
    is_quoted ? quoted(false) : flow();
    const size_t rest = skip_blanks(at_);
    const size_t end = plain_end(rest);
    if (end == rest) return;
    Trap trap{rest, end,
              fmt::format("unexpected text after the closing {}", is_quoted ? "quote" : "bracket")};
    if (spelled(rest, end).find_first_not_of(",;]} ") == none) {
      trap.edit = Edit{at_, end, ""};
    } else if ((is_quoted || is_text) && end <= line_end(begin)) {
      const bool is_enclosed = is_quoted && at(end - 1) == at(begin) && rest == at_ && end - begin > 2;
      trap.edit =
          Edit{begin, end, in_quotes(is_enclosed ? spelled(begin + 1, end - 1) : spelled(begin, end))};
    }
    give_up(std::move(trap));
  } catch (const Lost&) {
    const size_t end = line_end(begin);
    const size_t next = next_content(end);
    const bool next_is_entry =
        next == text_.size() || (!is_inside_block(next) && (is_dash(next) || is_colon(word_end(next))));
    if (levels_.empty() || at_ > end || !next_is_entry) throw;
    spoil(begin, end);
    at_ = end;
  }
}

/// Passes over the text under `|` or `>`, if this is such a header.
bool TrapScanner::block_scalar() {
  const std::string_view header = text_.substr(at_ + 1, plain_end(at_) - at_ - 1);
  if (header.size() > 2 || header.find_first_not_of("+-123456789") != none) return false;
  const size_t outer = levels_.empty() ? 0 : levels_.back().column;
  const size_t digit = header.find_first_not_of("+-");
  size_t indent = digit == none ? 0 : outer + (header[digit] - '0');
  for (at_ = line_end(at_); at_ < text_.size(); at_ = line_end(at_ + 1)) {
    const size_t start = at_ + 1;
    const size_t first = std::min(text_.find_first_not_of(' ', start), text_.size());
    const size_t content = skip_blanks(first);
    if (at(content) == '\n') {
      if (first - start < std::max(indent, outer + 1))
        scan_.masked.replace(first, content - first, content - first, ' ');
      continue;
    }
    if (indent == 0 && first - start > outer) indent = first - start;
    if (indent != 0 && first - start >= indent) continue;
    // A preprocessor line in the margin reads as a comment, and ends the text.
    const size_t next = next_content(first);
    if (indent == 0 || content != first || !is_inside_block(next)) break;
    give_up({first, line_end(first), "this line is indented less than the first line of its text",
             Edit{start, first, std::string(indent, ' ')}});
  }
  return true;
}

void TrapScanner::plain_value(bool after_key) {
  const size_t begin = at_;
  const size_t end = plain_end(begin);
  const size_t colon = find_colon(begin, end);
  at_ = end;
  if (is_dash(begin) && colon != none && !takes_text(key_)) {
    const std::string below = "\n" + std::string(levels_.back().column + 2, ' ');
    give_up({begin, begin + 1, "a list starts on the line below its key", Edit{begin - 1, begin, below}});
  }
  if (!check_start(begin, end) && colon != none) {
    const size_t key = second_key(begin, colon);
    if (key != none) {
      const std::string below = "\n" + std::string(levels_.back().column, ' ');
      give_up({key, colon, "each key needs a line of its own",
               Edit{key - (at(key - 2) == ',' ? 2 : 1), key, below}});
    }
    require_quotes(begin, end, "holds ': '");
    if (!takes_text(key_) && spelled(begin, end).find('?') == none) {
      traps_.back().note = "or, if it is a map, put it in { } or indent it on the lines below";
      spoil(begin, end);
    }
  }
  keep_null_as_text(begin, end);
  continuation_lines(begin, after_key);
}

/// Passes over the further lines of an unquoted value. One that looks like a key or an item is left for
/// `line`, which finds it out of place.
void TrapScanner::continuation_lines(size_t begin, bool after_key) {
  while (at(skip_blanks(at_)) == '\n') {
    const size_t next = text_.find_first_not_of(" \t\n", at_);
    if (!is_inside_block(next) || at(next) == '#') return;
    const size_t end = plain_end(next);
    if (find_colon(next, end) != none) {
      if (!after_key) not_a_key(begin);
      return;
    }
    if (is_dash(next) && !levels_.empty() && levels_.back().is_list) return;
    at_ = end;
  }
}

}  // namespace clpipe::core
