// The pass before yaml-cpp. It finds where each value lies, and leaves the document's structure to the
// parser.
//
// It is needed because yaml-cpp misreads some valid values, cuts `{init: uniform(0, 1)}` at the comma, stops
// at its first error, and may hold all of a document's tokens before an event lets a limit be checked.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/text.hpp"
#include "yaml/passes.hpp"

namespace clpipe::core {
namespace {

/// The ten bits that an escape such as `\ud83d` holds, or -1 if it is not among the 1,024 from `first`.
int surrogate_bits(std::string_view escape, int first) {
  int code = 0;
  if (escape.size() == 6 && escape.starts_with("\\u")) std::from_chars(&escape[2], &escape[5] + 1, code, 16);
  return code >= first && code < first + 0x400 ? code - first : -1;
}

/// Walks one document from left to right. `at_` is the next byte, and `text` is the masked copy.
class Masker : YamlInput {
 public:
  explicit Masker(const YamlInput& input) : YamlInput(input), at_(start), size_(output.size) {
    text = std::string_view(masked).substr(0, text.size());
  }

  bool run() {
    bool parses = true;
    try {
      while (next_line()) line();
    } catch (const Unresolved&) {
      parses = false;
    }
    report(std::move(errors_));
    return parses;
  }

 private:
  /// For an error that leaves the structure in doubt.
  [[noreturn]] void fail(SyntaxError error) {
    errors_.push_back(std::move(error));
    throw Unresolved();
  }
  void count_node() { size_.add({1, 0}, place(at_, at_ + 1)); }
  /// Whether a line that starts here is indented enough to belong to the last key or dash.
  bool is_inside(size_t offset) const {
    return offset < text.size() && (parent_ == none || column_of(offset) > parent_);
  }
  /// yaml-cpp refuses a tab in many places where YAML allows one.
  void move_to(size_t offset) {
    for (; at_ < offset; ++at_) {
      if (text[at_] == '\t') masked[at_] = ' ';
    }
  }
  /// Makes an unquoted value harmless to yaml-cpp, `null` included. Its node gets the file's own bytes.
  void hide(size_t begin, size_t end, char with = '_') {
    for (size_t offset = begin; offset < end; ++offset) {
      if (!is_space(offset)) masked[offset] = text[offset] == invalid_byte ? invalid_byte : with;
    }
  }

  // Lines, and values outside brackets.

  bool next_line() {
    const size_t next = next_content(at_);
    if (const auto error = next < text.size() ? wrong_line_start(next) : std::nullopt) fail(*error);
    move_to(next);
    return next < text.size();
  }

  void line() {
    for (size_t depth = 1; is_any("-?:", at_) && is_space(at_ + 1); ++depth) {
      check_nesting(depth, place(at_, at_ + 1));
      has_explicit_key_ = has_explicit_key_ || at(at_) == '?';
      if (at(at_) == ':' && !has_explicit_key_) fail({at_, at_ + 1, "a key is missing before this ':'"});
      begin_entry({});
      move_to(skip_blanks(at_ + 1));
    }
    const size_t key = after_properties(at_);
    const size_t colon = is_quote(key) ? skip_blanks(closing_quote(key) + 1) : find_colon(key);
    if (is_any("[{", key) || colon >= line_end(key) || !is_colon(colon)) {
      return (awaits_value_ && is_inside(at_)) || at(at_) == '\n' ? value(false) : stop_at(at_);
    }
    if (at(key) == '-' && (word_end(key + 1) == colon || is_any("{\xc2", key + 1))) return stop_at(at_);
    begin_entry(trim(spelled(key, colon)));
    at_ = key;
    if (is_quote(key)) quoted();
    if (!is_quote(key) && !check_start(key, key + key_.size(), false)) hide(key, colon);
    at_ = colon;
    move_to(skip_blanks(colon + 1));
    value(true);
  }

  void begin_entry(std::string_view key) {
    count_node();
    parent_ = column_of(at_);
    key_ = key;
    awaits_value_ = true;
  }

  /// Ends this pass at a line whose key or dash is missing. To explain that takes the parser's levels.
  void stop_at(size_t offset) {
    masked[offset] = stray_byte;
    at_ = text.size();
  }

  /// Passes over an anchor, and over the tags that YAML libraries put on a tuple and on a quoted number.
  size_t after_properties(size_t offset) const {
    if (at(offset) == '&' && word_end(offset + 1) > offset + 1 && !is_colon(name_end(offset) - 1)) {
      offset = skip_blanks(name_end(offset));
    }
    if (at(offset) != '!') return offset;
    const std::string_view tag = spelled(offset, name_end(offset));
    const size_t next = skip_blanks(name_end(offset));
    const bool is_type =
        tag == "!" || tag == "!!int" || tag == "!!float" || tag == "!!bool" || tag == "!!null";
    return tag == "!!python/tuple" || (is_type && is_any("\"'|>", next)) ? next : offset;
  }

  void value(bool after_key) {
    const size_t first = std::exchange(at_, after_properties(at_));
    if (is_any("\n#", at_)) return;
    // Without this tab, yaml-cpp takes `- &name` for the start of a key, and indents the value from there.
    if (at_ != first && skip(" ", first - column_of(first)) != first) masked[first - 1] = '\t';
    awaits_value_ = false;
    if (is_any("\"'[{", at_)) {
      enclosed_value();
    } else if (!alias() && !block_scalar()) {
      plain_value(after_key);
    }
  }

  bool alias() {
    if (at(at_) != '*' || word_end(at_ + 1) == at_ + 1) return false;
    if (!is_any(brackets_.empty() ? "\n#" : "\n#,]}", skip_blanks(name_end(at_)))) return false;
    at_ = name_end(at_);
    return true;
  }

  /// Passes over the text under `|` or `>`, if this is such a header.
  bool block_scalar() {
    const size_t header_end = skip("+-123456789", at_ + 1);
    if (!is_any("|>", at_) || header_end > at_ + 3 || header_end != content_end(at_)) return false;
    const size_t outer = parent_ == none ? 0 : parent_;
    const size_t digit = skip("+-", at_ + 1);
    size_t indent = digit == header_end ? 0 : outer + (at(digit) - '0');
    for (at_ = line_end(at_); at_ < text.size(); at_ = line_end(at_ + 1)) {
      const size_t first = skip(" ", at_ + 1);
      const size_t column = first - at_ - 1;
      if (at(skip_blanks(first)) == '\n') {
        if (column < std::max(indent, outer + 1)) std::fill(&masked[first], &masked[skip_blanks(first)], ' ');
        continue;
      }
      if (indent == 0 && column > outer) indent = column;
      if (indent != 0 && column >= indent) continue;
      // A preprocessor line in the margin reads as a comment, and ends the text.
      if (indent == 0 || at(first) == '\t' || !is_inside(next_content(first))) break;
      fail({first, line_end(first), "this line is indented less than the first line of its text",
            Edit{at_ + 1, first, std::string(indent, ' ')}});
    }
    return true;
  }

  void plain_value(bool after_key) {
    const size_t begin = at_;
    const size_t end = at_ = content_end(begin);
    const size_t colon = find_colon(begin);
    const auto new_line = [&](size_t more) { return "\n" + std::string(parent_ + more, ' '); };
    if (is_dash(begin) && colon != none && !keys.takes_text(key_)) {
      fail(
          {begin, begin + 1, "a list starts on the line below its key", Edit{begin - 1, begin, new_line(2)}});
    }
    if (!check_start(begin, end, colon == none) && colon != none) {
      if (const size_t key = second_key(begin, colon); key != none) {
        fail({key, colon, "each key needs a line of its own",
              Edit{key - (at(key - 2) == ',' ? 2 : 1), key, new_line(0)}});
      }
      errors_.push_back(needs_quotes(begin, end, "holds ': '"));
      if (!keys.takes_text(key_) && spelled(begin, end).find('?') == none) {
        errors_.back().note = "or, if it is a map, put it in { } or indent it on the lines below";
        hide(begin, end, invalid_byte);
      }
    }
    // Deeper lines continue the value, until one that has a key.
    while (true) {
      const size_t next = skip(white_space, at_);
      if (!is_inside(next) || at(next) == '#' || (after_key && find_colon(next) != none)) break;
      if (find_colon(next) != none) return stop_at(begin);
      at_ = content_end(next);
    }
    hide(begin, at_);
  }

  /// A value in quotes or brackets. If it is wrong but keeps to its line, the rest of the file is still read.
  void enclosed_value() {
    const size_t begin = at_;
    const std::string_view key = key_;
    try {
      is_quote(begin) ? quoted() : bracketed();
      if (!is_any("\n#", skip_blanks(at_))) fail(text_after(begin, at_, keys.takes_text(key)));
    } catch (const Unresolved&) {
      const size_t end = line_end(begin);
      const size_t next = next_content(end);
      const bool is_entry = !is_inside(next) && (is_dash(next) || is_colon(word_end(next)));
      if (parent_ == none || at_ > end || !(is_entry || next == text.size())) throw;
      brackets_.clear();
      hide(begin, at_ = end, invalid_byte);
    }
  }

  // Values both inside and outside brackets.

  void quoted() {
    const size_t open = at_;
    const size_t close = closing_quote(open);
    // A quote that was left open may pair with one further down, and swallow the steps between.
    bool is_closed =
        close < line_end(open) || (close < text.size() && is_any("\n#:,]}", skip_blanks(close + 1)));
    for (size_t line = open; is_closed && line_end(line) < close;) {
      line = skip(white_space, line_end(line));
      is_closed = is_inside(line) && !starts_next_entry(line);
    }
    is_closed ? mask_quoted(close) : fail(unclosed_quote(open, !brackets_.empty()));
  }

  /// Whether a line inside brackets is laid out as their next entry: it follows a comma, and starts with a
  /// known key that has a `{` of its own or lines up with the key before.
  bool starts_next_entry(size_t line) const {
    if (brackets_.empty() || at(text.find_last_not_of(white_space, line - 1)) != ',') return false;
    const size_t key = skip("{ ", line);
    if (!is_colon(word_end(key)) || !keys.is_known(spelled(key, word_end(key)))) return false;
    return key != line || column_of(key) == column_of(entry_) ||
           column_of(key) == column_of(skip(white_space, brackets_.back() + 1));
  }

  /// Moves past the closing quote, and rewrites what yaml-cpp gets wrong before it.
  void mask_quoted(size_t close) {
    const bool has_escapes = at(at_) == '"';
    for (; at_ < close; ++at_) {
      // PyYAML indents after Unicode's line and paragraph separators, which YAML 1.1 takes for line breaks.
      if (!has_escapes && (text.substr(at_, 3) == "\u2028" || text.substr(at_, 3) == "\u2029")) {
        std::fill(&masked[at_ + 3], &masked[skip(" ", at_ + 3)], padding_byte);
      }
      if (!has_escapes || at(at_) != '\\') continue;
      const int high = surrogate_bits(text.substr(at_, 6), 0xd800);
      const int low = high < 0 ? -1 : surrogate_bits(text.substr(at_ + 6, 6), 0xdc00);
      // It refuses JSON's surrogate pairs, and gives only the second byte of `\_` and of `\N`.
      const int code = 0x10000 + (high << 10) + low;
      if (low >= 0) masked.replace(at_, 12, fmt::format("\\U{0:08x}{1}{1}", code, padding_byte));
      if (is_any("_N", at_ + 1)) masked.replace(at_, 2, at(at_ + 1) == '_' ? no_break_space : "\u0085");
      ++at_;
    }
    at_ = close + 1;
  }

  /// Says whether an unquoted value starts as none may, and reports it. If it is otherwise `valid` text,
  /// typographic quotes may be a part of it.
  bool check_start(size_t begin, size_t end, bool valid) {
    auto error = wrong_start(begin, end);
    if (!error) return false;
    error->is_warning = valid && at(begin) == '\xe2' && keys.takes_text(key_);
    errors_.push_back(*error);
    if (error->is_warning) return false;
    hide(begin, end, invalid_byte);
    return true;
  }

  /// Where the word before a colon starts, if that is more likely a further key than part of the value.
  size_t second_key(size_t begin, size_t colon) const {
    size_t key = colon;
    while (key > begin && !is_space(key - 1)) --key;
    const bool is_word = key > begin && key < colon && word_end(key) == colon;
    if (!is_word || spelled(begin, key).find('?') != none) return none;
    return !keys.takes_text(key_) || column_of(key) < key - begin ? key : none;
  }

  // Inside `[ ]` and `{ }`.

  void bracketed() {
    const size_t open = at_;
    brackets_.push_back(open);
    check_nesting(brackets_.size(), place(open, open + 1));
    do {
      ++at_;
      entry_ = next_token(false);
      if (at(at_) == '?' && is_space(at_ + 1)) ++at_;
      key_ = {};
      size_t end = item(false);
      key_ = spelled(entry_, end);
      if (at(next_token(true)) == ':') {
        ++at_;
        end = item(true);
      }
      if (!ends_item(next_token(true))) fail(missing_comma(end, at_));
    } while (at(at_) == ',');
    if (at(at_) != closer_of(open)) {
      fail({at_, at_ + 1, fmt::format("expected '{}' before this '{}'", closer_of(open), at(at_)),
            std::nullopt,
            fmt::format("the '{}' at line {}, column {} is still open", at(open), file->line_of(open),
                        place(open, open).column())});
    }
    brackets_.pop_back();
    ++at_;
  }

  /// Moves to the next token, unless that belongs to the block around the brackets.
  size_t next_token(bool after_item) {
    const size_t next = next_content(at_);
    const bool is_outside = next != skip_blanks(at_) && !is_inside(next) && (after_item || is_dash(next));
    if (next == text.size() || (is_outside && !ends_item(next))) fail(unclosed(brackets_, at_));
    move_to(next);
    return next;
  }

  /// Passes over a list's item, a key, or with `is_value` a key's value. Returns its end.
  size_t item(bool is_value) {
    at_ = after_properties(next_token(false));
    next_token(false);
    if (!is_any("]}", at_)) count_node();
    if (is_any("[{", at_)) {
      bracketed();
    } else if (is_quote(at_)) {
      quoted();
    } else if (!ends_item(at_) && !alias()) {
      bracketed_plain(is_value);
    }
    return at_;
  }

  /// Whether a key's value is followed by a comma and by something that is not an entry.
  bool has_loose_piece(size_t comma) const {
    const size_t piece = skip_blanks(comma + 1);
    return !is_any("\n#,[]{}\"'*&!?", piece) && at(find(",:]}\n", piece)) != ':';
  }

  /// An unquoted value as its writer meant it, which may be more than YAML would take.
  struct PlainExtent {
    /// The brackets and parentheses that it leaves open.
    std::vector<size_t> open;
    /// The first comma inside those.
    size_t inner_comma = none;
    size_t question = none;
    /// The first byte that calls for quotes.
    size_t offender = none;
    /// It goes on past a comma, as in `{print: a, b}` and `{shape: 4, 4}`.
    bool has_pieces = false;
  };

  /// Moves to the end of an unquoted value.
  PlainExtent pass_plain(bool is_value) {
    const size_t begin = at_;
    const bool in_map = at(brackets_.back()) == '{';
    PlainExtent plain;
    for (size_t next = begin; next < text.size(); next = skip(white_space, at_ = next + 1)) {
      const char c = text[next];
      if (next != at_ && (c == '#' || (next != skip_blanks(at_) && !is_inside(next)))) break;
      if (!plain.open.empty() && c == closer_of(plain.open.back())) {
        plain.open.pop_back();
        if (plain.open.empty()) plain.inner_comma = none;
      } else if (c == ']' || c == '}') {
        break;
      } else if (c == '[' || c == '{' || (c == '(' && next >= unbalanced_end_)) {
        plain.open.push_back(next);
        if (c != '(') plain.offender = std::min(plain.offender, next);
      } else if (c == '?') {
        plain.question = std::min(plain.question, next);
      } else if (c == ',' && !plain.open.empty()) {
        plain.inner_comma = std::min(plain.inner_comma, next);
      } else if (c == ',') {
        if (!is_value || !has_loose_piece(next)) break;
        const size_t piece = skip_blanks(next + 1);
        const bool is_list =
            in_map && keys.takes_list(key_) && !keys.is_known(spelled(piece, word_end(piece)));
        if (!is_list && !keys.takes_text(key_)) break;
        plain.has_pieces = true;
      } else if (c == ':' && (is_space(next + 1) || ends_item(next + 1))) {
        const bool in_call = plain.inner_comma != none && at(plain.open.back()) == '(';
        const bool in_key =
            !is_value && next > begin && (plain.open.empty() || (in_map && plain.offender == none));
        // A key touches its colon, unless it follows `? `. The colon of `a ? b : c` seldom does.
        if (next == at_ ? in_key || in_call : in_key && (in_map || plain.question == none)) break;
        const size_t key = plain.open.empty() && plain.offender == none ? second_key(begin, next) : none;
        if (key != none) fail(missing_comma(text.find_last_not_of(white_space, key - 1) + 1, at_ = key));
        plain.offender = std::min({plain.offender, plain.question, next});
      }
    }
    return plain;
  }

  void bracketed_plain(bool is_value) {
    const size_t begin = at_;
    PlainExtent plain = pass_plain(is_value);
    check_comment(begin);
    if (!plain.open.empty() && plain.inner_comma < plain.offender &&
        !(is_value && has_loose_piece(plain.inner_comma))) {
      // The parenthesis is only text, as in `{name: sad :(, run: k}`, so the comma does end the value.
      unbalanced_end_ = std::exchange(at_, text.find_last_not_of(white_space, plain.inner_comma - 1) + 1);
      plain.offender = none;
    } else if (!plain.open.empty() && std::min(plain.inner_comma, plain.offender) != none) {
      const size_t open = plain.open.back();
      fail({open, open + 1, fmt::format("this '{}' is never closed", at(open)), std::nullopt,
            keys.takes_text(key_) ? "if it is meant, put the text in quotes" : ""});
    }
    const size_t end = at_;
    const bool is_wrong = plain.has_pieces || plain.offender != none;
    if (check_start(begin, end, !is_wrong)) return;
    const size_t word = word_end(begin);
    const bool lacks_colon = at(brackets_.back()) == '{' && !is_value && at(next_content(end)) != ':';
    if (lacks_colon && (plain.offender != none || (word > begin && word < end)))
      fail(not_an_entry(begin, end, ""));
    const bool is_text = is_wrong && keys.takes_text(key_);
    const char cause = plain.offender == none ? ',' : at(plain.offender);
    if (plain.has_pieces && !is_text) {
      errors_.push_back({begin, end, fmt::format("several values for '{}' need [ ] around them", key_),
                         Edit{begin, end, fmt::format("[{}]", spelled(begin, end))}});
    } else if (is_wrong) {
      errors_.push_back(needs_quotes(begin, end, fmt::format("holds '{}' inside [ ] or {{ }}", cause)));
    }
    hide(begin, end, !is_text && (plain.has_pieces || cause == ':') ? invalid_byte : '_');
  }

  /// In `[print: pass #1, run: k]`, the comment takes the next step with it.
  void check_comment(size_t begin) {
    const size_t hash = skip_blanks(at_);
    if (at(hash) != '#' || (is_space(hash + 1) && !keys.takes_text(key_))) return;
    const std::string_view comment = trim(spelled(hash, line_end(hash)));
    const size_t rest = comment.find_first_of(",]}");
    if (rest == none || (!ends_item(hash + comment.size() - 1) && comment.find(": ", rest) == none)) return;
    fail(needs_quotes(
        begin, hash + trim(comment.substr(0, rest)).size(), "holds ' #'",
        "without them, the rest of the line is a comment; if that is meant, put a ',' before it"));
  }

  size_t at_;
  /// The file's size so far, counting at least one node for each key, dash and item.
  YamlSize size_;
  std::vector<SyntaxError> errors_;
  /// The column of the last key or dash outside brackets, and whether that has had no value yet.
  size_t parent_ = none;
  bool awaits_value_ = true;
  /// Only after a `? key` may a line start with `: value`.
  bool has_explicit_key_ = false;
  /// The key of the value at hand, if it has one.
  std::string_view key_;
  /// The open brackets, and where the entry at hand starts inside them.
  std::vector<size_t> brackets_;
  size_t entry_ = 0;
  /// Parentheses before this have been found not to close, and are not followed a second time.
  size_t unbalanced_end_ = 0;
};

}  // namespace

bool mask_document(const YamlInput& input) { return Masker(input).run(); }

}  // namespace clpipe::core
