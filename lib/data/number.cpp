#include "data/number.hpp"

#include <fmt/core.h>

#include <cmath>

namespace clpipe::core {

std::string to_string(Number number, Scalar precision) {
  switch (number.kind) {
    case Kind::boolean: return number.bits != 0 ? "true" : "false";
    case Kind::integer: return std::to_string(number.as_long());
    case Kind::unsigned_integer: return std::to_string(number.bits);
    case Kind::real: break;
  }
  const double value = number.as_real();
  if (std::isnan(value)) return "nan";
  if (precision == Scalar::f16) return fmt::format("{:.5g}", value);
  return precision == Scalar::f32 ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
}

std::string to_literal(Number number, Scalar precision) {
  std::string text = to_string(number, precision);
  if (number.kind == Kind::real && text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

}  // namespace clpipe::core
