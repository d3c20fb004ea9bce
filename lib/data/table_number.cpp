#include "data/table_number.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/checked.hpp"
#include "base/text.hpp"
#include "data/convert.hpp"
#include "data/marks.hpp"

namespace clpipe::core {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Says whether the sign was a minus.
bool take_sign(std::string_view& text) {
  return !take_prefix(text, "+") && (take_prefix(text, "-") || take_prefix(text, "\u2212"));
}

size_t leading_digits(std::string_view text) {
  size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  return count;
}

bool only_digits(std::string_view text) { return leading_digits(text) == text.size(); }

/// The separator of `whole` if that is digits in groups of three, as in `1'234'567`. Else empty.
std::string_view thousands_separator(std::string_view whole) {
  constexpr std::array<std::string_view, 8> separators = {".",      ",",      "'",      " ",
                                                          "\u2019", "\u00a0", "\u202f", "\u2009"};
  const size_t first = leading_digits(whole);
  if (first == 0 || first > 3 || whole[0] == '0') return {};
  for (const std::string_view separator : separators) {
    std::string_view rest = whole.substr(first);
    while (take_prefix(rest, separator) && leading_digits(rest) == 3) {
      rest.remove_prefix(3);
      if (rest.empty()) return separator;
    }
  }
  return {};
}

}  // namespace

bool CellNumber::parse(std::string_view cell) {
  negative_ = take_sign(cell);
  exponent_ = 0;
  mark_ = 0;
  doubtful_ = false;
  grouped_ = false;
  if (take_prefix(cell, "0x") || take_prefix(cell, "0X")) {
    form_ = Form::hexadecimal;
    digits_ = cell;
    return !cell.empty() && cell.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  }
  if (!cell.empty() && cell[0] >= 'A') {
    form_ = Form::word;
    digits_ = lower_case(cell);
    return digits_ == "nan" || digits_ == "inf" || digits_ == "infinity";
  }
  form_ = Form::decimal;
  // Fortran writes a D before the exponent of a double.
  const auto letter =
      std::ranges::find_if(cell, [](char c) { return (c | 0x20) == 'e' || (c | 0x20) == 'd'; });
  const size_t length = letter - cell.begin();
  if (!parse_mantissa(cell.substr(0, length))) return false;
  doubtful_ = doubtful_ && length == cell.size();
  return length == cell.size() || parse_exponent(cell.substr(length + 1));
}

bool CellNumber::parse_mantissa(std::string_view mantissa) {
  size_t point = mantissa.size();
  while (point > 0 && mantissa[point - 1] != '.' && mantissa[point - 1] != ',') --point;
  std::string_view whole = mantissa;
  std::string_view fraction;
  if (point > 0 && mantissa.find(mantissa[point - 1]) == point - 1) {
    mark_ = mantissa[point - 1];
    whole = mantissa.substr(0, point - 1);
    fraction = mantissa.substr(point);
  }
  digits_ = whole;
  if (only_digits(whole)) {
    doubtful_ = fraction.size() == 3 && !whole.empty() && whole.size() <= 3 && whole[0] != '0';
  } else {
    const std::string_view separator = thousands_separator(whole);
    if (separator.empty()) return false;
    grouped_ = separator == "." || separator == ",";
    if (grouped_) mark_ = separator == "." ? ',' : '.';
    std::erase_if(digits_, [](char c) { return c < '0' || c > '9'; });
  }
  digits_ += fraction;
  exponent_ = -static_cast<int64_t>(fraction.size());
  return !digits_.empty() && only_digits(fraction);
}

bool CellNumber::parse_exponent(std::string_view exponent) {
  constexpr int64_t beyond_any_cell = int64_t{1} << 40;
  const bool negative = take_sign(exponent);
  if (exponent.empty() || !only_digits(exponent)) return false;
  int64_t power = 0;
  for (const char digit : exponent) power = std::min(power * 10 + (digit - '0'), beyond_any_cell);
  exponent_ += negative ? -power : power;
  return true;
}

bool CellNumber::store(Scalar scalar, std::byte* to) const {
  if (form_ == Form::word) {
    const double value = digits_ == "nan" ? plain_nan : std::numeric_limits<double>::infinity();
    return store_value(Number::of_real(negative_ ? -value : value), scalar, to);
  }
  if (!is_real(scalar) || form_ == Form::hexadecimal) return store_integer(scalar, to);
  // Reading a float as a double would round twice.
  return scalar == Scalar::f32 ? store_real<float>(scalar, to) : store_real<double>(scalar, to);
}

bool CellNumber::store_integer(Scalar scalar, std::byte* to) const {
  std::string_view digits = digits_;
  int64_t exponent = exponent_;
  for (; exponent < 0 && digits.size() > 1 && digits.back() == '0'; ++exponent) digits.remove_suffix(1);
  uint64_t size = 0;
  const int base = form_ == Form::hexadecimal ? 16 : 10;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), size, base).ec != std::errc())
    return false;
  if (size != 0 && exponent < 0) return false;
  for (; size != 0 && exponent > 0; --exponent) {
    const std::optional<uint64_t> scaled = checked_multiply(size, 10);
    if (!scaled) return false;
    size = *scaled;
  }
  if (!negative_) return store_value(Number::of_ulong(size), scalar, to);
  return size <= uint64_t{1} << 63 && store_value({Kind::integer, 0 - size}, scalar, to);
}

template <class Real>
bool CellNumber::store_real(Scalar scalar, std::byte* to) const {
  spelled_ = digits_;
  spelled_ += 'e';
  spelled_ += std::to_string(exponent_);
  Real value = 0;
  if (std::from_chars(spelled_.data(), spelled_.data() + spelled_.size(), value).ec != std::errc()) {
    // Out of range: a number below 1 rounds to zero, and one above does not fit.
    const auto significant = static_cast<int64_t>(digits_.size() - digits_.find_first_not_of('0'));
    if (significant + exponent_ > 0) return false;
  }
  if (negative_) value = -value;
  if (scalar == Scalar::f16) return store_value(Number::of_real(value), scalar, to);
  std::memcpy(to, &value, sizeof value);
  return true;
}

bool is_number(std::string_view cell) { return CellNumber().parse(cell); }

void append_cell(std::string& text, Scalar scalar, const std::byte* from) {
  text += to_literal(load_value(scalar, from), scalar);
}

}  // namespace clpipe::core
