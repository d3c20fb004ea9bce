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

}  // namespace clpipe::core
