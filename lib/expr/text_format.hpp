#pragma once

#include "base/source.hpp"
#include "data/number.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace clpipe::core {

/// How to show a value in text: what follows the colon in `${t:06}`, in Python's format language.
class TextFormat {
 public:
  /// A mistake is an input error at `where`.
  TextFormat(std::string_view spelling, Location where);

  /// `precision` is the type whose digits a real gets if the format does not say how many.
  std::string apply(Number value, Scalar precision) const;
  std::string apply(std::string_view text) const;
  /// Throws if the format cannot show numbers.
  void require_numeric() const;

 private:
  std::string digits_of(Number value, Scalar precision) const;
  std::string grouped(std::string digits, size_t least_width) const;
  std::string padded(const std::string& prefix, const std::string& body, char usual_alignment) const;

  Location where_;
  std::string fill_ = " ";
  // Each of these four is 0 if it is left out.
  char alignment_ = 0;
  char sign_ = 0;
  char grouping_ = 0;
  char type_ = 0;
  bool drops_minus_of_zero_ = false;
  bool is_alternate_ = false;
  bool pads_with_zeroes_ = false;
  size_t width_ = 0;
  std::optional<size_t> precision_;
};

}  // namespace clpipe::core
