#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "data/scalar.hpp"

namespace clpipe::core {

/// Reads the numbers in a table's cells, whatever the locale. One object serves cell after cell.
class CellNumber {
 public:
  /// Says whether `cell` is a number. A single dot or comma is taken as its decimal mark.
  bool parse(std::string_view cell);

  /// `.` or `,`: the decimal mark that the cell has, or that its thousands separators imply. Else 0.
  char mark() const { return mark_; }
  /// Whether that mark could as well separate thousands, as in `1.234` and `1,234`.
  bool mark_is_doubtful() const { return doubtful_; }
  /// Whether dots or commas surely separate its thousands, as in `1.234,5` and `1,234,567`.
  bool is_grouped() const { return grouped_; }
  /// Takes a doubtful mark as a separator of thousands.
  void drop_mark() { exponent_ = 0; }

  /// Says whether the number fits. Integers are exact, and reals round to nearest.
  [[nodiscard]] bool store(Scalar scalar, std::byte* to) const;

 private:
  enum class Form : uint8_t { decimal, hexadecimal, word };

  bool parse_mantissa(std::string_view mantissa);
  bool parse_exponent(std::string_view exponent);
  bool store_integer(Scalar scalar, std::byte* to) const;
  template <class Real>
  bool store_real(Scalar scalar, std::byte* to) const;

  /// The number is `digits_` times ten to the `exponent_`. A word is `nan` or `inf`.
  Form form_ = Form::decimal;
  bool negative_ = false;
  std::string digits_;
  int64_t exponent_ = 0;
  char mark_ = 0;
  bool doubtful_ = false;
  bool grouped_ = false;
  mutable std::string spelled_;
};

bool is_number(std::string_view cell);

/// Appends the fewest digits that read back as the same value. A real always has a dot or an exponent.
void append_cell(std::string& text, Scalar scalar, const std::byte* from);

}  // namespace clpipe::core
