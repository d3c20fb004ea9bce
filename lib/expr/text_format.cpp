#include "expr/text_format.hpp"

#include <fmt/core.h>

#include "base/diagnostic.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace clpipe::core {
namespace {

bool is_among(char c, std::string_view characters) { return characters.find(c) != std::string_view::npos; }

/// The bytes that the first `count` characters of some UTF-8 take.
size_t bytes_of_characters(std::string_view text, size_t count) {
  size_t at = 0;
  for (; at < text.size(); ++at) {
    if ((text[at] & 0xc0) != 0x80 && count-- == 0) break;
  }
  return at;
}

/// Python's form for a precision with no type: as `g`, but it turns to an exponent one digit sooner, and a
/// whole number keeps its `.0`.
std::string general_digits(double size, size_t precision) {
  const size_t count = std::max<size_t>(precision, 1);
  const std::string scientific = fmt::format("{:.{}e}", size, count - 1);
  const size_t mark = scientific.find('e');
  if (std::stoi(scientific.substr(mark + 1)) + 1 == static_cast<int>(count))
    return fmt::format("{:.{}g}", std::stod(scientific.substr(0, mark)), count) + scientific.substr(mark);
  const std::string text = fmt::format("{:.{}g}", size, count);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace

TextFormat::TextFormat(std::string_view spelling, Location where) : where_(std::move(where)) {
  std::string_view rest = spelling;
  const auto take = [&](std::string_view characters) {
    const char taken = !rest.empty() && is_among(rest[0], characters) ? rest[0] : '\0';
    rest.remove_prefix(taken != 0 ? 1 : 0);
    return taken;
  };
  const auto take_number = [&] {
    constexpr size_t largest = 1000;
    std::optional<size_t> number;
    while (const char digit = take("0123456789")) {
      number = 10 * number.value_or(0) + static_cast<size_t>(digit - '0');
      if (number > largest)
        fail_input(where_, fmt::format("a format's width and precision go up to {}", largest));
    }
    return number;
  };

  const size_t first = bytes_of_characters(rest, 1);
  const bool has_fill = first < rest.size() && is_among(rest[first], "<>^=");
  if (has_fill) fill_ = std::exchange(rest, rest.substr(first)).substr(0, first);
  alignment_ = take("<>^=");
  sign_ = take("+- ");
  drops_minus_of_zero_ = take("z") != 0;
  is_alternate_ = take("#") != 0;
  pads_with_zeroes_ = take("0") != 0;
  if (pads_with_zeroes_ && !has_fill) fill_ = "0";
  width_ = take_number().value_or(0);
  grouping_ = take(",_");
  const bool has_point = take(".") != 0;
  if (has_point) precision_ = take_number();
  type_ = take("bdoxXeEfFgG%s");
  if (rest.empty() && has_point == precision_.has_value() && !(has_point && is_among(type_, "bdoxX"))) return;
  fail_input(where_, fmt::format("'{}' is not a format", spelling),
             {"formats are Python's, such as 06, >8, ,d, #x, .3e and +.2f"});
}

void TextFormat::require_numeric() const {
  if (type_ == 's') fail_input(where_, "this format is for text, but the value is a number");
}

/// Without the sign.
std::string TextFormat::digits_of(Number value, Scalar precision) const {
  const double size = std::fabs(value.as_real());
  const bool is_real = value.kind == Kind::real;
  if (is_among(type_, "bdoxX") || (type_ == 0 && !is_real && !precision_)) {
    if (is_real && !(std::trunc(size) == size && size < 0x1p64))
      fail_input(where_,
                 fmt::format("this format is for whole numbers, but the value is {}", to_string(value)));
    const uint64_t whole = is_real               ? static_cast<uint64_t>(size)
                           : value.as_real() < 0 ? 0 - value.bits
                                                 : value.bits;
    return fmt::format(fmt::runtime(fmt::format("{{:{}}}", type_ != 0 ? type_ : 'd')), whole);
  }
  if (type_ == 0) {
    return precision_ && std::isfinite(size) ? general_digits(size, *precision_)
                                             : to_literal(Number::of_real(size), precision);
  }
  const std::string pattern = fmt::format("{{:{}.{}{}}}", is_alternate_ ? "#" : "", precision_.value_or(6),
                                          type_ == '%' ? 'f' : type_);
  return fmt::format(fmt::runtime(pattern), type_ == '%' ? 100 * size : size) + (type_ == '%' ? "%" : "");
}

/// Puts separators into the whole part. Zeroes that pad it to `least_width` get them too.
std::string TextFormat::grouped(std::string digits, size_t least_width) const {
  const bool is_decimal = !is_among(type_, "boxX");
  const size_t whole =
      is_decimal ? std::min(digits.find_first_not_of("0123456789"), digits.size()) : digits.size();
  if (grouping_ == 0 || whole == 0) return digits;
  std::string result = digits.substr(whole);
  for (size_t k = 0; k < whole || result.size() < least_width; ++k) {
    if (k > 0 && k % (is_decimal ? 3 : 4) == 0) result.insert(result.begin(), grouping_);
    result.insert(result.begin(), k < whole ? digits[whole - 1 - k] : '0');
  }
  return result;
}

std::string TextFormat::padded(const std::string& prefix, const std::string& body,
                               char usual_alignment) const {
  const size_t missing = width_ - std::min(width_, prefix.size() + character_count(body));
  const auto filling = [&](size_t count) { return join(std::vector(count, fill_), ""); };
  const char alignment = alignment_ != 0 ? alignment_ : usual_alignment;
  if (alignment == '=') return prefix + filling(missing) + body;
  const size_t before = alignment == '>' ? missing : alignment == '^' ? missing / 2 : 0;
  return filling(before) + prefix + body + filling(missing - before);
}

std::string TextFormat::apply(Number value, Scalar precision) const {
  const std::string digits = digits_of(value, precision);
  const bool shows_zero = digits.find_first_not_of("0.") >= digits.find_first_of("eE%");
  const bool is_negative =
      std::signbit(value.as_real()) && !std::isnan(value.as_real()) && !(drops_minus_of_zero_ && shows_zero);
  std::string prefix = is_negative ? "-" : is_among(sign_, "+ ") ? std::string(1, sign_) : "";
  if (is_alternate_ && is_among(type_, "boxX")) prefix += {'0', type_};
  const char usual_alignment = pads_with_zeroes_ ? '=' : '>';
  const bool groups_padding = fill_ == "0" && (alignment_ != 0 ? alignment_ : usual_alignment) == '=';
  return padded(prefix, grouped(digits, groups_padding ? width_ - std::min(width_, prefix.size()) : 0),
                usual_alignment);
}

std::string TextFormat::apply(std::string_view text) const {
  if ((type_ != 0 && type_ != 's') || sign_ != 0 || grouping_ != 0 || is_alternate_ || alignment_ == '=')
    fail_input(where_, "this format is for numbers, but the value is text");
  return padded("", std::string(text.substr(0, bytes_of_characters(text, precision_.value_or(SIZE_MAX)))),
                '<');
}

}  // namespace clpipe::core
