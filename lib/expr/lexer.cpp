#include "expr/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "expr/expression.hpp"

namespace clpipe::core {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
}
constexpr bool is_digit_of(char c, int base) {
  return is_digit(c) ? c - '0' < base : base == 16 && to_lower(c) >= 'a' && to_lower(c) <= 'f';
}

struct Slip {
  std::string_view typed;
  std::string_view message;
};

constexpr std::string_view typographic_quote =
    "this is a typographic quote; YAML's quotes are \" and ', around the whole value";
constexpr std::string_view typographic_minus = "this is a typographic minus or dash; write '-'";
constexpr std::string_view comparison_slip = "'=' is not an operator; to compare, write '=='";

/// Sought in order, before any operator.
constexpr std::array<Slip, 24> slips = {{
    {"“", typographic_quote},
    {"”", typographic_quote},
    {"„", typographic_quote},
    {"‘", typographic_quote},
    {"’", typographic_quote},
    {"−", typographic_minus},
    {"–", typographic_minus},
    {"—", typographic_minus},
    {"×", "'×' is not an operator; write '*'"},
    {"·", "'·' is not an operator; write '*'"},
    {"÷", "'÷' is not an operator; write '/'"},
    {"≤", "'≤' is not an operator; write '<='"},
    {"≥", "'≥' is not an operator; write '>='"},
    {"≠", "'≠' is not an operator; write '!='"},
    {"π", "'π' is not a name; write 'pi'"},
    {"===", "'===' is not an operator; write '=='"},
    {"!==", "'!==' is not an operator; write '!='"},
    {"=<", "'=<' is not an operator; write '<='"},
    {"=>", "'=>' is not an operator; write '>='"},
    {"<>", "'<>' is not an operator; write '!='"},
    {"//", "'//' is not an operator; '/' on integers already drops the remainder"},
    {"${", "this is already an expression; leave out the '${' and its '}'"},
    {"$", "names in an expression take no '$'"},
    {"#", "a comment cannot stand inside a value; move it past the value's end"},
}};

/// One literal, as typed.
class NumberReader {
 public:
  NumberReader(const Locator& locator, Lexeme& lexeme) : locator_(locator), lexeme_(lexeme) {}

  void read() {
    std::string_view rest = lexeme_.text;
    if (rest.size() > 1 && rest[0] == '0') {
      const char letter = to_lower(rest[1]);
      base_ = letter == 'x' ? 16 : letter == 'b' ? 2 : letter == 'o' ? 8 : 10;
      if (base_ != 10) rest.remove_prefix(2);
    }
    const size_t digits = take_digits(rest, base_);
    const bool may_be_real = base_ >= 10;
    const bool has_point = may_be_real && take_one_of(rest, ".");
    if (digits + (has_point ? take_digits(rest, base_) : 0) == 0) fail("'{}' is not a number");
    const bool has_exponent = may_be_real && take_exponent(rest);
    const bool is_real = has_point || has_exponent;
    if (base_ == 16 && has_point && !has_exponent) fail("'{}' needs an exponent, as in 0x1.8p0");
    lexeme_.is_float = is_real && (rest == "f" || rest == "F");
    if (!rest.empty() && !lexeme_.is_float) fail_suffix(rest, is_real);
    if (!is_real) {
      read_integer();
    } else if (lexeme_.is_float) {
      read_real<float>();
    } else {
      read_real<double>();
    }
  }

 private:
  size_t take_digits(std::string_view& rest, int base) {
    size_t at = 0;
    for (; at < rest.size() && (is_digit_of(rest[at], base) || rest[at] == '_'); ++at) {
      if (rest[at] != '_') {
        digits_ += rest[at];
      } else if (at == 0 || at + 1 == rest.size() || !is_digit_of(rest[at + 1], base)) {
        fail("in '{}', each '_' must stand between two digits");
      }
    }
    rest.remove_prefix(at);
    return at;
  }

  bool take_one_of(std::string_view& rest, std::string_view characters) {
    if (rest.empty() || characters.find(rest[0]) == std::string_view::npos) return false;
    digits_ += rest[0];
    rest.remove_prefix(1);
    return true;
  }

  bool take_exponent(std::string_view& rest) {
    if (!take_one_of(rest, base_ == 16 ? "pP" : "eE")) return false;
    take_one_of(rest, "+-");
    if (take_digits(rest, 10) == 0) fail("the exponent of '{}' has no digits");
    return true;
  }

  void read_integer() {
    uint64_t value = 0;
    if (std::from_chars(digits_.data(), digits_.data() + digits_.size(), value, base_).ec != std::errc()) {
      fail("'{}' is too large for any integer type; for a real, write it with a point or an exponent");
    }
    if (base_ == 8) fail(fmt::format("'{{}}' is octal, which is not supported; write {}", value));
    if (base_ == 10 && digits_.size() > 1 && digits_[0] == '0') fail_leading_zero(value);
    const bool is_long = value <= static_cast<uint64_t>(std::numeric_limits<int64_t>::max());
    lexeme_.value = {is_long ? Kind::integer : Kind::unsigned_integer, value};
  }

  template <class Real>
  void read_real() {
    Real value = 0;
    const auto format = base_ == 16 ? std::chars_format::hex : std::chars_format::general;
    if (std::from_chars(digits_.data(), digits_.data() + digits_.size(), value, format).ec != std::errc()) {
      // What is too small rounds to zero.
      const size_t exponent = digits_.find_first_of(base_ == 16 ? "pP" : "eE");
      const bool tiny = exponent == std::string::npos ? digits_[digits_.find_first_not_of('0')] == '.'
                                                      : digits_[exponent + 1] == '-';
      if (!tiny) fail(lexeme_.is_float ? "'{}' is too large for a float" : "'{}' is too large for a double");
    }
    lexeme_.value = Number::of_real(value);
  }

  [[noreturn]] void fail_leading_zero(uint64_t decimal) const {
    uint64_t octal = 0;
    const char* end = digits_.data() + digits_.size();
    const bool is_octal = std::from_chars(digits_.data(), end, octal, 8).ptr == end && octal != decimal;
    fail(fmt::format("'{{}}' has a leading zero, which means octal in C; write {}{}", decimal,
                     is_octal ? fmt::format(", or {} if octal is meant", octal) : ""));
  }

  [[noreturn]] void fail_suffix(std::string_view suffix, bool is_real) const {
    const std::string_view number = lexeme_.text.substr(0, lexeme_.text.size() - suffix.size());
    const std::string lower = lower_case(suffix);
    const auto has = [&](char c) { return lower.find(c) != std::string::npos; };
    if (!is_real && lower.find_first_not_of("ul") == std::string::npos) {
      const char* type = !has('u') ? "long" : has('l') ? "ulong" : "uint";
      fail(fmt::format("'{{}}' has a suffix, which integers do not take; write {0} or {1}({0})", number,
                       type));
    }
    if (lower == "f" && base_ == 10) fail(fmt::format("'{{}}' needs a point; write {}.0f", number));
    if (lower == "h") fail(fmt::format("'{{}}' has an unknown suffix; write half({})", number));
    if (!is_identifier(suffix)) fail("'{}' is not a number");
    fail(fmt::format("'{{}}' is not a number; for a product, write {} * {}", number, suffix));
  }

  /// `pattern` has a place for the literal.
  [[noreturn]] void fail(const std::string& pattern) const {
    fail_input(locator_.locate(lexeme_.span), fmt::format(fmt::runtime(pattern), lexeme_.text));
  }

  const Locator& locator_;
  Lexeme& lexeme_;
  int base_ = 10;
  /// Without prefix, underscores or suffix.
  std::string digits_;
};

}  // namespace

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_character);
}

Locator::Locator(const SourceText& source) : source_(source) {
  if (!source.where.file) return;
  const std::string_view file = source.where.file->text();
  const bool verbatim =
      file.substr(std::min<size_t>(source.where.offset, file.size())).starts_with(source.text);
  if (!verbatim) offsets_ = source.file_offsets();
}

Location Locator::locate(Range span) const {
  const Location& whole = source_.where;
  if (offsets_.empty()) {
    return {whole.file, static_cast<uint32_t>(whole.offset + span.begin), static_cast<uint32_t>(span.size())};
  }
  const uint32_t begin = offsets_[span.begin];
  return {whole.file, begin, span.empty() ? 0 : offsets_[span.end - 1] + 1 - begin};
}

Lexer::Lexer(const Locator& locator, Range part)
    : locator_(locator), text_(locator.text().substr(0, part.end)), at_(part.begin) {}

Lexeme Lexer::next() {
  const size_t last_end = at_;
  skip_blanks();
  if (at_ == text_.size()) return {.span = {last_end, last_end}};
  const char first = text_[at_];
  if (is_digit(first) || (first == '.' && at_ + 1 < text_.size() && is_digit(text_[at_ + 1])))
    return number();
  if (first == '"' || first == '\'') return quoted();
  return is_word_character(first) ? word() : symbol();
}

Lexeme Lexer::quoted() {
  const size_t closing = text_.find(text_[at_], at_ + 1);
  if (closing == std::string_view::npos)
    fail_input(locator_.locate({at_, at_ + 1}), "this quote is never closed");
  return take(Lexeme::Sort::quoted, closing + 1 - at_);
}

void Lexer::skip_blanks() {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  while (at_ < text_.size()) {
    const char c = text_[at_];
    if (c == ' ' || c == '\t' || c == '\n' || c == '\r') {
      ++at_;
    } else if (c == no_break_space[0] && text_.substr(at_).starts_with(no_break_space)) {
      at_ += no_break_space.size();
    } else {
      return;
    }
  }
}

Lexeme Lexer::take(Lexeme::Sort sort, size_t length) {
  const Range span{at_, at_ + length};
  at_ = span.end;
  return {sort, text_.substr(span.begin, length), span};
}

Lexeme Lexer::number() {
  const std::string_view rest = text_.substr(at_);
  const char exponent = rest.size() > 1 && to_lower(rest[1]) == 'x' ? 'p' : 'e';
  size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    const bool is_sign = (c == '+' || c == '-') && to_lower(rest[length - 1]) == exponent;
    if (!is_word_character(c) && c != '.' && !is_sign) break;
  }
  Lexeme lexeme = take(Lexeme::Sort::number, length);
  NumberReader(locator_, lexeme).read();
  return lexeme;
}

Lexeme Lexer::word() {
  size_t end = at_;
  while (end < text_.size() && is_word_character(text_[end])) ++end;
  return take(Lexeme::Sort::word, end - at_);
}

Lexeme Lexer::symbol() {
  const std::string_view rest = text_.substr(at_);
  if (std::string_view("+-*()[],").find(rest[0]) == std::string_view::npos) {
    for (const Slip& slip : slips) {
      if (!rest.starts_with(slip.typed)) continue;
      fail_input(locator_.locate({at_, at_ + slip.typed.size()}), std::string(slip.message));
    }
  }
  for (const std::string_view pair : {"**", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}) {
    if (rest.starts_with(pair)) return take(Lexeme::Sort::symbol, 2);
  }
  if (std::string_view("+-*/%&|^~!<>?:,.()[]").find(rest[0]) == std::string_view::npos) fail_character();
  return take(Lexeme::Sort::symbol, 1);
}

void Lexer::fail_character() const {
  size_t end = at_ + 1;
  while (end < text_.size() && (text_[end] & 0xc0) == 0x80) ++end;
  const Location where = locator_.locate({at_, end});
  if (text_[at_] == '=') fail_input(where, std::string(comparison_slip));
  const std::string_view character = text_.substr(at_, end - at_);
  std::vector<std::string> notes;
  if (character.size() > 1) notes.emplace_back("names are made of ASCII letters, digits and '_'");
  fail_input(where, fmt::format("'{}' cannot stand in an expression", character), std::move(notes));
}

}  // namespace clpipe::core
