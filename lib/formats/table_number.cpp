#include "formats/table.hpp"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "data/convert.hpp"
#include "data/nan_payloads.hpp"

namespace clpipe::core {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_sign(char c) { return c == '+' || c == '-'; }
size_t leading_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

/// The separator of `whole` if that is digits in groups of three, as in `1'234'567`. Else empty.
std::string_view thousands_separator(std::string_view whole) {
  const size_t first = leading_digits(whole);
  if (first == 0 || first > 3 || whole[0] == '0') return {};
  for (const std::string_view separator : {".", ",", "'", " ", "\u2019", "\u00a0", "\u202f", "\u2009"}) {
    std::string_view rest = whole.substr(first);
    while (rest.starts_with(separator) && leading_digits(rest.substr(separator.size())) == 3) {
      rest.remove_prefix(separator.size() + 3);
      if (rest.empty()) return separator;
    }
  }
  return {};
}

bool read_all(const std::string& text, auto& value) {
  const char* const last = text.data() + text.size();
  return std::from_chars(text.data(), last, value) == std::from_chars_result{last, {}};
}

/// All of `text` as `convert`, one of strtod's family, reads it in the C locale.
template <class Real>
std::optional<Real> read_real(const std::string& text, Real (*convert)(const char*, char**, locale_t)) {
  // from_chars gives the same value several times faster, but takes no `+`, `0x` or value out of range.
  if (Real value = 0; read_all(text, value)) return value;
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  char* end = nullptr;
  const Real value = convert(text.c_str(), &end, c_locale);
  return *end == '\0' && !text.empty() ? std::optional(value) : std::nullopt;
}

bool store_integer(const std::string& text, Scalar scalar, std::byte* to) {
  if (int64_t plain = 0; read_all(text, plain)) return store_value(Number::of_long(plain), scalar, to);
  static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold every long and ulong");
  const std::optional<long double> value = read_real(text, strtold_l);
  if (!value || *value != std::trunc(*value) || *value < -0x1p63L || *value >= 0x1p64L) return false;
  const auto size = static_cast<uint64_t>(std::abs(*value));
  // `1.00000000000000000001` has been rounded to a whole number, which lacks its last digits.
  std::string digits = text.substr(0, text.find_first_of("eExX"));
  std::erase_if(digits, std::not_fn(is_digit));
  digits.erase(digits.find_last_not_of('0') + 1).erase(0, digits.find_first_not_of('0'));
  if (!std::to_string(size).starts_with(digits)) return false;
  return store_value(*value < 0 ? Number{Kind::integer, 0 - size} : Number::of_ulong(size), scalar, to);
}

}  // namespace

CellNumber::CellNumber(std::string_view cell) : text(cell) {
  constexpr std::string_view minus = "\u2212";
  for (size_t at = 0; (at = text.find(minus, at)) != std::string::npos;) text.replace(at, minus.size(), "-");
  // The digits and their marks run from `start` to `end`. The last mark is the decimal one, unless it
  // repeats.
  const auto start = text.begin() + (is_sign(text[0]) ? 1 : 0);
  const auto end =
      std::find_if(start, text.end(), [](char c) { return is_sign(c) || (c >= 'A' && c <= 'z'); });
  auto point = end;
  for (auto at = start; at != end; ++at) point = *at == '.' || *at == ',' ? at : point;
  if (point != end && std::find(start, point, *point) != point) point = end;
  if (point != end) mark = std::exchange(*point, '.');
  const std::string_view whole(start, point);
  const bool is_plain = leading_digits(whole) == whole.size();
  is_ambiguous = is_plain && end - point == 4 && end == text.end() && !whole.empty() && whole.size() <= 3 &&
                 *start != '0';

  // Fortran writes a D before the exponent of a double, and no letter before one of three digits.
  if (end != text.end() && (*end == 'd' || *end == 'D')) *end = 'e';
  const bool lacks_letter = mark != 0 && text.end() - end == 4 && is_sign(*end) && end[1] != '0';
  if (const std::string_view separator = is_plain ? "" : thousands_separator(whole); !separator.empty()) {
    is_grouped = separator == "." || separator == ",";
    if (is_grouped) mark = separator == "." ? ',' : '.';
    text.erase(std::remove_if(start, point, std::not_fn(is_digit)), point);
  }
  if (lacks_letter) text.insert(text.size() - 4, "e");
}

bool CellNumber::is_valid() const { return read_real(text, strtod_l).has_value(); }

bool CellNumber::store(Scalar scalar, std::byte* to) const {
  if (!is_real(scalar)) return store_integer(text, scalar, to);
  // Reading a float as a double would round twice.
  const std::optional<double> value =
      scalar == Scalar::f32 ? std::optional<double>(read_real(text, strtof_l)) : read_real(text, strtod_l);
  if (!value || (std::isinf(*value) && std::ranges::any_of(text, is_digit))) return false;
  // The payload of `nan(0x...)` is dropped, since it could spell poison.
  return store_value(Number::of_real(std::isnan(*value) ? std::copysign(plain_nan, *value) : *value), scalar,
                     to);
}

}  // namespace clpipe::core
