// The traps inside `[]` and `{}`, where YAML ends an unquoted value at any comma, bracket or `?`.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "pipeline/keys.hpp"
#include "pipeline/scanner.hpp"

namespace clpipe::core {
namespace {

char closer_of(char opener) { return opener == '[' ? ']' : opener == '{' ? '}' : ')'; }
bool ends_item(char c) { return c == ',' || c == ']' || c == '}'; }

}  // namespace

void TrapScanner::flow() {
  Flow state;
  do {
    const size_t previous = at_;
    if (!state.open.empty()) advance_in(state);
    const char c = at(at_);
    if (c == ']' || c == '}') {
      close(state);
    } else if (c == ',') {
      if (!state.after_item) count_node(0);
      state.after_item = state.after_colon = false;
      key_ = {};
      ++at_;
    } else if (c == ':' && state.after_item && !state.after_colon) {
      state.after_item = false;
      state.after_colon = true;
      ++at_;
    } else if (state.after_item) {
      missing_comma(previous);
    } else {
      flow_item(state);
    }
  } while (!state.open.empty());
}

/// Moves to the next token, unless that belongs to the block around the brackets.
void TrapScanner::advance_in(const Flow& state) {
  const size_t next = next_content(at_);
  if (next == text_.size()) never_closed(state);
  if (next != skip_blanks(at_)) {
    const bool is_outside = !is_inside_block(next) && (state.after_item || is_dash(next));
    if (is_outside && !ends_item(at(next))) never_closed(state);
  }
  std::replace(&scan_.masked[at_], &scan_.masked[next], '\t', ' ');
  at_ = next;
}

void TrapScanner::close(Flow& state) {
  const char wanted = closer_of(at(state.open.back()));
  if (at(at_) != wanted) {
    give_up({at_, at_ + 1, fmt::format("expected '{}' before this '{}'", wanted, at(at_)), std::nullopt,
             fmt::format("the '{}' at line {}, column {} is still open", at(state.open.back()),
                         file_->line_of(state.open.back()), place(state.open.back(), at_).column())});
  }
  state.open.pop_back();
  state.after_item = state.after_colon = true;
  ++at_;
}

void TrapScanner::flow_item(Flow& state) {
  const size_t begin = at_;
  skip_anchor();
  if (at_ != begin) return;
  const char c = at(begin);
  if (c == '[' || c == '{') {
    state.open.push_back(begin);
    count_node(levels_.size() + state.open.size());
    state.after_colon = false;
    key_ = {};
    ++at_;
    return;
  }
  count_node(0);
  const auto is_alias = [&] {
    const char next = at(skip_blanks(name_end(begin)));
    return word_end(begin + 1) > begin + 1 && (ends_item(next) || next == '\n' || next == '#');
  };
  if (c == '"' || c == '\'') {
    quoted(true);
  } else if (c == '*' && is_alias()) {
    at_ = name_end(begin);
  } else {
    flow_plain(state);
  }
  if (!state.after_colon) key_ = spelled(begin, at_);
  state.after_item = true;
}

void TrapScanner::never_closed(const Flow& state) {
  const size_t open = state.open.back();
  Trap trap{open, open + 1, fmt::format("this '{}' is never closed", at(open))};
  if (line_end(open) >= at_) {
    std::string closers;
    for (auto each = state.open.rbegin(); each != state.open.rend(); ++each) {
      if (line_end(*each) >= at_) closers += closer_of(at(*each));
    }
    trap.edit = Edit{at_, at_, closers};
  }
  give_up(std::move(trap));
}

void TrapScanner::missing_comma(size_t after) {
  if (after == at_ && (at(after - 1) == '"' || at(after - 1) == '\'')) {
    give_up({at_, at_ + 1, "unexpected text after the closing quote", std::nullopt,
             "an earlier quote on this line may have been left open"});
  }
  if (at(at_) == ':') give_up({at_, at_ + 1, "unexpected ':'; a map inside a map needs its own { }"});
  give_up({after - 1, after, "a ',' is missing after this", Edit{after, after, ","}});
}

/// Whether what follows a comma can only be more of this value, as in `{print: a, b}` and `{shape: 4, 4}`.
bool TrapScanner::is_stray_piece(size_t comma, const Flow& state) const {
  const bool in_map = at(state.open.back()) == '{';
  if (!state.after_colon) return false;
  const size_t begin = skip_blanks(comma + 1);
  if (std::string_view("\n#,[]{}\"'*&").find(at(begin)) != none) return false;
  const size_t end = std::min(text_.find_first_of(",:]}\n", begin), text_.size());
  if (at(end) == ':') return false;
  return takes_text(key_) || (in_map && takes_list(key_) && !is_any_key(spelled(begin, word_end(begin))));
}

bool TrapScanner::takes_colon(Plain& plain, size_t offset, const Flow& state) {
  const bool is_bare = plain.open.empty() && !plain.has_question;
  if (!is_space(offset + 1) && !ends_item(at(offset + 1))) {
    const bool in_key = !state.after_colon && at(state.open.back()) == '{';
    if (in_key && is_bare && offset > plain.begin && plain.first_word_end == offset) missing_space(offset);
    return true;
  }
  if (is_bare && !state.after_colon && offset > plain.begin) return false;
  if (is_bare && plain.offender == none) {
    size_t after = second_key(plain.begin, offset);
    if (after != none) {
      at_ = after;
      while (is_space(after - 1)) --after;
      missing_comma(after);
    }
  }
  plain.offender = std::min(plain.offender, offset);
  return true;
}

/// Whether the byte is part of the value, noting what YAML would make of it.
bool TrapScanner::takes_byte(Plain& plain, size_t offset, const Flow& state) {
  const char c = text_[offset];
  const bool closes = !plain.open.empty() && closer_of(text_[plain.open.back()]) == c;
  if (closes) plain.open.pop_back();
  if (c == ':') return takes_colon(plain, offset, state);
  if (c == ']' || c == '}') return closes;
  if (c == '(' || c == '[' || c == '{') plain.open.push_back(offset);
  if (c == '[' || c == '{' || c == '?') plain.offender = std::min(plain.offender, offset);
  if (c == '?') plain.has_question = true;
  if (c != ',') return true;
  if (!plain.open.empty()) {
    plain.joined = true;
  } else if (is_stray_piece(offset, state)) {
    plain.cut_at_comma = true;
  } else {
    return false;
  }
  return true;
}

void TrapScanner::flow_plain(const Flow& state) {
  Plain plain{at_, at_, word_end(at_)};
  for (size_t offset = at_; offset < text_.size();) {
    if (is_space(offset)) {
      const size_t next = text_.find_first_not_of(" \t\n", offset);
      if (next == none || at(next) == '#' || (next != skip_blanks(offset) && !is_inside_block(next))) break;
      offset = next;
    } else if (takes_byte(plain, offset, state)) {
      plain.end = ++offset;
    } else {
      break;
    }
  }
  const size_t begin = plain.begin;
  const size_t end = at_ = plain.end;
  check_flow_comment(plain);
  if (!plain.open.empty() && (plain.joined || plain.offender != none)) {
    const size_t open = plain.open.back();
    give_up({open, open + 1, fmt::format("this '{}' is never closed", at(open)), std::nullopt,
             takes_text(key_) ? "if it is meant, put the text in quotes" : ""});
  }
  if (check_start(begin, end)) return;
  if (at(state.open.back()) == '{' && !state.after_colon && at(next_content(end)) != ':') {
    const size_t word = plain.first_word_end;
    if (word > begin && word < end && (is_space(word) || at(word) == '=')) missing_colon(begin);
    if (plain.offender != none) give_up({begin, end, "expected 'key: value' here"});
  }
  if (plain.cut_at_comma && !takes_text(key_)) {
    traps_.push_back({begin, end, fmt::format("several values for '{}' need [ ] around them", key_),
                      Edit{begin, end, fmt::format("[{}]", spelled(begin, end))}});
    spoil(begin, end);
  } else if (plain.cut_at_comma || plain.offender != none) {
    const char cause = plain.offender == none ? ',' : at(plain.offender);
    require_quotes(begin, end, fmt::format("holds '{}' inside [ ] or {{ }}", cause));
    if (cause == ':' && !takes_text(key_)) spoil(begin, end);
  } else if (plain.joined) {
    std::replace(&scan_.masked[begin], &scan_.masked[end], ',', '_');
  }
  keep_null_as_text(begin, end);
}

/// In `[print: pass #1, run: k]`, the comment takes the next step with it.
void TrapScanner::check_flow_comment(const Plain& plain) {
  const size_t hash = skip_blanks(plain.end);
  if (at(hash) != '#') return;
  const std::string_view comment = trim(spelled(hash, line_end(hash)));
  const size_t rest = comment.find_first_of(",]}");
  const bool looks_like_yaml = ends_item(comment.back()) || comment.find(": ", rest) != none;
  if (rest == none || !looks_like_yaml || (is_space(hash + 1) && !takes_text(key_))) return;
  const size_t end = hash + trim(comment.substr(0, rest)).size();
  require_quotes(plain.begin, end, "holds ' #'");
  traps_.back().note =
      "without them, the rest of the line is a comment; if that is meant, put a ',' before it";
  throw Lost();
}

}  // namespace clpipe::core
