#include "offload/spellings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace clpipe::core {
namespace {

struct Spelling {
  Op op;
  std::string_view on_ulong;
  /// Empty if it is the same.
  std::string_view on_long;
  std::string_view on_real;
};

constexpr auto spellings = std::to_array<Spelling>({
    {Op::add, "{0} + {1}", "long_sum(s, {0}, {1})", "{0} + {1}"},
    {Op::subtract, "{0} - {1}", "long_difference(s, {0}, {1})", "{0} - {1}"},
    {Op::multiply, "{0} * {1}", "long_product(s, {0}, {1})", "times(s, {0}, {1})"},
    {Op::divide, "ulong_quotient(s, {0}, {1})", "long_quotient(s, {0}, {1})", "{0} / {1}"},
    {Op::remainder, "ulong_remainder(s, {0}, {1})", "long_remainder(s, {0}, {1})"},
    {Op::power, "integer_power(s, 0, {0}, {1})", "integer_power(s, 1, {0}, {1})"},
    {Op::ceil_div, "ulong_ceil_div(s, {0}, {1})", "long_ceil_div(s, {0}, {1})"},
    {Op::round_up, "ulong_ceil_div(s, {0}, {1}) * {1}", "long_product(s, long_ceil_div(s, {0}, {1}), {1})"},
    {Op::minimum, "min({0}, {1})", "min((long){0}, (long){1})", "({1} < {0}) | ({1} != {1}) ? {1} : {0}"},
    {Op::maximum, "max({0}, {1})", "max((long){0}, (long){1})", "({1} > {0}) | ({1} != {1}) ? {1} : {0}"},
    {Op::negate, "0 - {0}", "long_difference(s, 0, {0})", "-{0}"},
    {Op::abs, "{0}", "unless(s, {0} == 1UL << 63, magnitude({0}))", "fabs({0})"},
    {Op::shift_left, "unless(s, {1} > 63, {0} << {1})",
     "unless(s, ({1} > 63) | ((long)({0} << {1}) >> {1} != (long){0}), {0} << {1})"},
    {Op::shift_right, "unless(s, {1} > 63, {0} >> {1})", "unless(s, {1} > 63, (long){0} >> {1})"},
    {Op::bit_and, "{0} & {1}"},
    {Op::bit_or, "{0} | {1}"},
    {Op::bit_xor, "{0} ^ {1}"},
    {Op::bit_not, "~{0}"},
    {Op::logical_not, "{0} == 0"},
    {Op::less, "{0} < {1}", "(long){0} < (long){1}", "{0} < {1}"},
    {Op::less_equal, "{0} <= {1}", "(long){0} <= (long){1}", "{0} <= {1}"},
    {Op::greater, "{0} > {1}", "(long){0} > (long){1}", "{0} > {1}"},
    {Op::greater_equal, "{0} >= {1}", "(long){0} >= (long){1}", "{0} >= {1}"},
    {Op::equal, "{0} == {1}", "", "{0} == {1}"},
    {Op::not_equal, "{0} != {1}", "", "{0} != {1}"},
    {Op::whole, "unless(s, (long){0} < 0, {0})", "",
     "(long)truncated(s, whole_real(s, {0}), -0x1p63, 0x1p63)"},
    {Op::subscript, "unless(s, {0} >= {1}, {0})"},
    {Op::floor, "", "", "floor({0})"},
    {Op::ceil, "", "", "ceil({0})"},
    {Op::round, "", "", "rounded({0})"},
    {Op::sqrt, "", "", "sqrt({0})"},
    {Op::isnan, "", "", "{0} != {0}"},
    {Op::isinf, "", "", "fabs({0}) == INFINITY"},
});

/// The type of the same size as `scalar` among `candidates`.
Scalar of_same_size(Scalar scalar, std::initializer_list<Scalar> candidates) {
  return *std::ranges::find(candidates, size_of(scalar), size_of);
}

/// A value of an integer type's own bits, wrapped to that type and widened again.
std::string wrapped_to(Scalar scalar, const std::string& a) {
  return fmt::format("(ulong)({})({})", name_of(scalar), a);
}

/// The type that a scalar is moved as.
std::string_view carrier_of(Scalar scalar) { return name_of(scalar == Scalar::f16 ? Scalar::u16 : scalar); }

}  // namespace

std::string spell_operation(Op op, Kind kind, const std::string& a, const std::string& b) {
  const auto* found = std::ranges::find(spellings, op, &Spelling::op);
  if (found == spellings.end()) return {};
  const bool is_long = kind <= Kind::integer && !found->on_long.empty();
  return fmt::format(fmt::runtime(kind == Kind::real ? found->on_real
                                  : is_long          ? found->on_long
                                                     : found->on_ulong),
                     a, b);
}

std::string spell_cast(Kind from, Scalar to, const std::string& a) {
  const bool is_long = from <= Kind::integer;
  if (to == Scalar::f32 && from != Kind::real)
    return fmt::format("{}_to_float({})", is_long ? "long" : "ulong", a);
  if (is_real(to)) return fmt::format("to_{}((double){}{})", name_of(to), is_long ? "(long)" : "", a);
  if (from != Kind::real) return wrapped_to(to, a);
  const size_t bits = 8 * size_of(to);
  const std::string range =
      is_unsigned(to) ? fmt::format("0, 0x1p{}", bits) : fmt::format("-0x1p{0}, 0x1p{0}", bits - 1);
  return wrapped_to(to, fmt::format("truncated(s, {}, {})", a, range));
}

std::string spell_as_bits(Kind from, Scalar to, const std::string& a) {
  std::string bits = a;
  if (from == Kind::real) {
    bits = fmt::format("bits_of_{0}(to_{0}(not_nan(s, {1})))",
                       name_of(of_same_size(to, {Scalar::f16, Scalar::f32, Scalar::f64})), a);
  } else if (const size_t size = 8 * size_of(to); size < 64) {
    const std::string or_negative =
        from <= Kind::integer ? fmt::format(" & (~{} >> {} != 0)", a, size - 1) : "";
    bits = fmt::format("unless(s, ({0} >> {1} != 0){2}, {0})", a, size, or_negative);
  }
  return is_real(to) ? fmt::format("{}_of_bits({})", name_of(to), bits) : wrapped_to(to, bits);
}

std::string spell_fitted(Kind from, Scalar to, const std::string& a) {
  if (!is_real(to) && from == Kind::real) return spell_cast(from, to, fmt::format("whole_real(s, {})", a));
  const std::string cast = spell_cast(from, to, a);
  if (is_real(to))
    return fmt::format("not_nan(s, isinf({0}) && !isinf((double){1}) ? (double)NAN : {0})", cast, a);
  const bool signs_differ = (from == Kind::unsigned_integer) != (to == Scalar::u64);
  return fmt::format("unless(s, ({0} != {1}){2}, {1})", cast, a,
                     signs_differ ? fmt::format(" | ((long){} < 0)", a) : "");
}

std::string spell_load(Scalar scalar, const std::string& address) {
  const std::string value = fmt::format("*(__global const {}*)({})", carrier_of(scalar), address);
  return scalar == Scalar::f16 ? fmt::format("half_of_bits({})", value) : value;
}

std::string spell_store(Scalar scalar, const std::string& address, const std::string& a) {
  return fmt::format("*(__global {0}*)({1}) = ({0}){2};", carrier_of(scalar), address,
                     scalar == Scalar::f16 ? fmt::format("bits_of_half({})", a) : a);
}

std::string spell_comparison(Scalar scalar) {
  if (!is_real(scalar)) {
    const bool is_ulong = scalar == Scalar::u64;
    return fmt::format(R"(const ulong apart = gap(actual + {0}, expected + {0});
const double allowed = most_abs + times(s, most_rel, fabs((double)({1})expected));
s->bad |= (apart > most_ulp) & ((apart >> 53 != 0) | !((double)apart <= allowed));)",
                       is_ulong ? "0" : "(1UL << 63)", is_ulong ? "ulong" : "long");
  }
  return fmt::format(R"(if (!(actual == expected)) {{
const double apart = fabs(actual - expected);
const ulong a = bits_of_{0}(fabs(actual)), e = bits_of_{0}(fabs(expected));
const ulong ulps = (actual < 0) == (expected < 0) ? gap(a, e) : a + e;
s->bad |= !isfinite(apart) | (!(apart <= most_abs + times(s, most_rel, fabs(expected))) & (ulps > most_ulp));
}})",
                     name_of(scalar));
}

}  // namespace clpipe::core
