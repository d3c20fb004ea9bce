#include "verify/element_test.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "data/nan_payloads.hpp"

namespace clpipe::core {
namespace {

/// A real's place among the values of its type, with both zeroes at 2^63.
uint64_t ordinal(double value, Scalar scalar) {
  const uint64_t size = visit_scalar(scalar, [&]<class T>(T) -> uint64_t {
    return std::bit_cast<BitsOf<T>>(static_cast<T>(std::fabs(value)));
  });
  constexpr uint64_t zero = uint64_t{1} << 63;
  return std::signbit(value) ? zero - size : zero + size;
}

uint64_t gap(uint64_t a, uint64_t b) { return a > b ? a - b : b - a; }

uint64_t integer_gap(Number a, Number b) {
  const uint64_t bias = a.kind == Kind::unsigned_integer ? 0 : uint64_t{1} << 63;
  return gap(a.bits + bias, b.bits + bias);
}

template <class T>
bool all_close(const std::byte* actual, const std::byte* expected, size_t count, const Tolerance& tolerance) {
  const auto all = [&](auto test) {
    BitsOf<T> failed = 0;
    for (size_t k = 0; k < count; ++k) {
      T a;
      T e;
      std::memcpy(&a, actual + k * sizeof a, sizeof a);
      std::memcpy(&e, expected + k * sizeof e, sizeof e);
      failed |= test(a, e) ? 0 : 1;
    }
    return failed == 0;
  };
  if (tolerance.abs == 0 && tolerance.rel == 0) return all([](T a, T e) { return a == e; });
  return all([abs = tolerance.abs, rel = tolerance.rel](double a, double e) {
    const double apart = std::fabs(a - e);
    return (apart <= abs + rel * std::fabs(e)) & (apart <= std::numeric_limits<double>::max());
  });
}

}  // namespace

bool passes(Number actual, Number expected, Scalar scalar, const Tolerance& tolerance) {
  const double a = actual.as_real();
  const double e = expected.as_real();
  const double allowed = tolerance.abs + tolerance.rel * std::fabs(e);
  if (!is_real(scalar)) {
    const uint64_t apart = integer_gap(actual, expected);
    return apart <= tolerance.ulp || static_cast<long double>(apart) <= allowed;
  }
  if (std::isnan(a) || std::isnan(e)) {
    if (!std::isnan(a) || !std::isnan(e) || is_poison_nan(a) || is_poison_nan(e)) return false;
    return tolerance.nan_equal || is_spelled_nan(e);
  }
  if (a == e) return true;
  if (std::isinf(a) || std::isinf(e)) return false;
  const double apart = std::fabs(a - e);
  if (apart <= allowed && !std::isinf(apart)) return true;
  return tolerance.ulp > 0 && gap(ordinal(a, scalar), ordinal(e, scalar)) <= tolerance.ulp;
}

long double distance(Number actual, Number expected) {
  if (actual.kind != Kind::real) return static_cast<long double>(integer_gap(actual, expected));
  const long double apart = std::fabs(static_cast<long double>(actual.as_real()) - expected.as_real());
  return std::isnan(apart) ? std::numeric_limits<long double>::infinity() : apart;
}

bool surely_pass(const std::byte* actual, const std::byte* expected, size_t count, Scalar scalar,
                 const Tolerance& tolerance) {
  if (scalar == Scalar::f32) return all_close<float>(actual, expected, count, tolerance);
  if (scalar == Scalar::f64) return all_close<double>(actual, expected, count, tolerance);
  return !is_real(scalar) && std::memcmp(actual, expected, count * size_of(scalar)) == 0;
}

}  // namespace clpipe::core
