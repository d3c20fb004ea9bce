#include "expr/library_functions.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

namespace clpipe::core {
namespace {

/// `compute` gives the bits of the result.
template <uint64_t (*compute)(double, double)>
constexpr Operation operation_of_reals() {
  return {[](uint64_t a, uint64_t b, uint64_t& result) {
            result = compute(std::bit_cast<double>(a), std::bit_cast<double>(b));
            return true;
          },
          [](const Column& a, const Column& b, size_t count, uint64_t* results) {
            for (size_t k = 0; k < count; ++k)
              results[k] = compute(std::bit_cast<double>(a[k]), std::bit_cast<double>(b[k]));
            return true;
          }};
}

template <double (*function)(double)>
uint64_t bits_of_unary(double x, double /*unused*/) {
  return std::bit_cast<uint64_t>(function(x));
}
template <double (*function)(double, double)>
uint64_t bits_of_binary(double x, double y) {
  return std::bit_cast<uint64_t>(function(x, y));
}

template <double (*function)(double)>
constexpr LibraryFunction of_one_real(std::string_view name) {
  return {name, "x", operation_of_reals<bits_of_unary<function>>()};
}

template <double (*function)(double, double)>
constexpr LibraryFunction of_two_reals(std::string_view name, Op op = Op::library,
                                       std::string_view parameters = "x, y") {
  return {name, parameters, operation_of_reals<bits_of_binary<function>>(), op};
}

/// `lgamma` itself writes a global, which threads would race for.
double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}
double reciprocal_root(double x) { return 1 / std::sqrt(x); }
double times_power_of_two(double x, double n) {
  constexpr double beyond_any_exponent = 4096;
  return std::trunc(n) == n
             ? std::ldexp(x, static_cast<int>(std::clamp(n, -beyond_any_exponent, beyond_any_exponent)))
             : NAN;
}
uint64_t is_finite_real(double x, double /*unused*/) { return std::isfinite(x) ? 1 : 0; }
uint64_t has_sign_bit(double x, double /*unused*/) { return std::signbit(x) ? 1 : 0; }

constexpr auto library_table = std::to_array<LibraryFunction>({
    of_one_real<::exp>("exp"),
    of_one_real<::exp2>("exp2"),
    of_one_real<::exp10>("exp10"),
    of_one_real<::expm1>("expm1"),
    of_one_real<::log>("log"),
    of_one_real<::log2>("log2"),
    of_one_real<::log10>("log10"),
    of_one_real<::log1p>("log1p"),
    of_one_real<::sin>("sin"),
    of_one_real<::cos>("cos"),
    of_one_real<::tan>("tan"),
    of_one_real<::asin>("asin"),
    of_one_real<::acos>("acos"),
    of_one_real<::atan>("atan"),
    of_one_real<::sinh>("sinh"),
    of_one_real<::cosh>("cosh"),
    of_one_real<::tanh>("tanh"),
    of_one_real<::asinh>("asinh"),
    of_one_real<::acosh>("acosh"),
    of_one_real<::atanh>("atanh"),
    of_one_real<::erf>("erf"),
    of_one_real<::erfc>("erfc"),
    of_one_real<::tgamma>("tgamma"),
    of_one_real<log_gamma>("lgamma"),
    of_one_real<::cbrt>("cbrt"),
    of_one_real<reciprocal_root>("rsqrt"),
    of_one_real<::fabs>("fabs"),
    of_one_real<::trunc>("trunc"),
    of_one_real<::rint>("rint"),
    of_one_real<::nearbyint>("nearbyint"),
    of_one_real<::logb>("logb"),
    of_two_reals<::atan2>("atan2", Op::library, "y, x"),
    of_two_reals<times_power_of_two>("ldexp", Op::library, "x, n"),
    of_two_reals<::hypot>("hypot"),
    of_two_reals<::fdim>("fdim"),
    of_two_reals<::remainder>("remainder"),
    of_two_reals<::nextafter>("nextafter"),
    of_two_reals<::copysign>("copysign", Op::nan_free_library),
    of_two_reals<::fmin>("fmin", Op::nan_free_library),
    of_two_reals<::fmax>("fmax", Op::nan_free_library),
    {"isfinite", "x", operation_of_reals<is_finite_real>(), Op::library, Kind::boolean},
    {"signbit", "x", operation_of_reals<has_sign_bit>(), Op::nan_free_library, Kind::boolean},
});

}  // namespace

std::span<const LibraryFunction> library_functions() { return library_table; }

}  // namespace clpipe::core
