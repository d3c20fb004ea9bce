#include "offload/prelude.hpp"

namespace clpipe::core {
namespace {

constexpr std::string_view prelude_text = R"(#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

// Integers of either sign are held as ulong, on which nothing is undefined.
typedef struct {
  double minus_zero;
  int bad;
} State;

// Adding a -0 that the compiler cannot see changes no product, and leaves it nothing to fuse.
double times(State* s, double a, double b) { return fma(a, b, s->minus_zero); }

ulong unless(State* s, int bad, ulong value) {
  s->bad |= bad;
  return bad ? 0 : value;
}
double not_nan(State* s, double a) {
  s->bad |= a != a;
  return a;
}

ulong long_sum(State* s, ulong a, ulong b) { return unless(s, (long)(~(a ^ b) & (a ^ (a + b))) < 0, a + b); }
ulong long_difference(State* s, ulong a, ulong b) { return unless(s, (long)((a ^ b) & (a ^ (a - b))) < 0, a - b); }
ulong long_product(State* s, ulong a, ulong b) {
  return unless(s, mul_hi((long)a, (long)b) != (long)(a * b) >> 63, a * b);
}
ulong magnitude(ulong a) { return min(a, 0 - a); }

ulong ulong_quotient(State* s, ulong a, ulong b) {
  if (b == 0) return unless(s, 1, 0);
  return (a | b) >> 32 == 0 ? (uint)a / (uint)b : a / b;
}
ulong long_quotient(State* s, ulong a, ulong b) {
  const ulong size = ulong_quotient(s, magnitude(a), magnitude(b));
  return (long)(a ^ b) < 0 ? 0 - size : unless(s, (long)size < 0, size);
}
ulong ulong_remainder(State* s, ulong a, ulong b) { return a - ulong_quotient(s, a, b) * b; }
ulong long_remainder(State* s, ulong a, ulong b) {
  const ulong size = ulong_remainder(s, magnitude(a), magnitude(b));
  return (long)a < 0 ? 0 - size : size;
}
ulong ulong_ceil_div(State* s, ulong a, ulong b) {
  const ulong quotient = ulong_quotient(s, a, b);
  return quotient + (quotient * b != a);
}
ulong long_ceil_div(State* s, ulong a, ulong b) {
  const ulong quotient = long_quotient(s, a, b);
  return quotient + ((quotient * b != a) & ((long)(a ^ b) >= 0));
}

ulong integer_power(State* s, int is_long, ulong base, ulong exponent) {
  ulong result = 1;
  for (ulong rest = unless(s, (long)exponent < 0, exponent); rest != 0; rest >>= 1) {
    if (rest & 1) result = is_long ? long_product(s, result, base) : result * base;
    if (rest > 1) base = is_long ? long_product(s, base, base) : base * base;
  }
  return result;
}

ulong range_length(State* s, long start, long stop, long step) {
  const ulong distance = step > 0 ? (ulong)stop - (ulong)start : (ulong)start - (ulong)stop;
  return ulong_ceil_div(s, (step > 0 ? stop > start : stop < start) ? distance : 0, magnitude(step));
}

double truncated(State* s, double a, double low, double past_high) {
  const double whole = trunc(a);
  const int fits = (whole >= low) & (whole < past_high);
  s->bad |= !fits;
  return fits ? whole : 0;
}
double whole_real(State* s, double a) {
  s->bad |= trunc(a) != a;
  return a;
}
double rounded(double a) {
  const double whole = trunc(a);
  return fabs(a - whole) >= 0.5 ? whole + copysign(1.0, a) : whole;
}

// Some drivers reach float through double. One sticky bit in place of the lowest eleven makes that harmless.
double ulong_to_float(ulong a) { return (float)(double)(a >> 53 == 0 ? a : (a | ((a & 0x7ff) + 0x7ff)) & ~0x7ffUL); }
double long_to_float(ulong a) { return copysign(ulong_to_float(magnitude(a)), (double)(long)a); }

double to_double(double a) { return a; }
double to_float(double a) { return (float)a; }
// Some drivers reach half through float, which rounds twice. The sum here has a half's last place as its own.
double to_half(double a) {
  const double size = fabs(a);
  if (size >= 65520) return copysign((double)INFINITY, a);
  const double lift = as_double((as_ulong(fmax(size, 0x1p-14)) & 0x7ff0000000000000UL) + (42UL << 52));
  return copysign((size + lift) - lift, a);
}

// Each takes or gives a real that its type holds exactly.
ulong bits_of_double(double a) { return as_ulong(a); }
ulong bits_of_float(double a) { return as_uint((float)a); }
ulong bits_of_half(double a) {
  const double size = fabs(a);
  const ulong bits = size < 0x1p-14 ? (ulong)(size * 0x1p24) : size > 65504 ? 0x7c00 : (as_ulong(size) >> 42) - (1008UL << 10);
  return bits | (as_ulong(a) >> 63 << 15);
}
double double_of_bits(ulong bits) { return as_double(bits); }
double float_of_bits(ulong bits) { return as_float((uint)bits); }
double half_of_bits(ulong bits) {
  const ulong rest = bits & 0x7fff;
  const ulong rebias = rest >= 0x7c00 ? 2016UL << 10 : 1008UL << 10;
  const double size = rest < 0x400 ? (double)rest * 0x1p-24 : as_double((rest + rebias) << 42);
  return bits & 0x8000 ? -size : size;
}

ulong gap(ulong a, ulong b) { return a > b ? a - b : b - a; }
)";
}

std::string_view random_prelude() {
  return R"(
ulong2 draw(ulong key, ulong element, uint place, uint call) {
  uint4 c = (uint4)((uint)element, (uint)(element >> 32), place, call);
  uint2 k = (uint2)((uint)key, (uint)(key >> 32));
  for (int pass = 0; pass < 10; ++pass) {
    const ulong first = 0xD2511F53UL * c.x;
    const ulong second = 0xCD9E8D57UL * c.z;
    c = (uint4)((uint)(second >> 32) ^ c.y ^ k.x, (uint)second, (uint)(first >> 32) ^ c.w ^ k.y, (uint)first);
    k += (uint2)(0x9E3779B9U, 0xBB67AE85U);
  }
  return (ulong2)(upsample(c.y, c.x), upsample(c.w, c.z));
}

double unit_fraction(ulong bits) { return (double)(long)(bits >> 11) * 0x1p-53; }

ulong draw_integer(ulong2 bits, ulong low, ulong high) {
  const ulong span = high - low;
  const ulong middle = bits.x * span;
  return low + mul_hi(bits.x, span) + (middle + mul_hi(bits.y, span) < middle);
}

double draw_uniform(State* s, ulong2 bits, double low, double high) {
  s->bad |= !(low <= high) | !isfinite(high - low);
  return low + times(s, high - low, unit_fraction(bits.x));
}

double draw_normal(State* s, ulong2 bits, double mean, double sd) {
  s->bad |= !isfinite(mean) | !isfinite(sd) | (sd < 0);
  const ulong x = as_ulong(1 - unit_fraction(bits.x));
  const ulong halvings = (0x3fe6a09e667f3bcdUL - 1 + (1UL << 52) - x) >> 52;
  const double m = as_double(x + (halvings << 52));
  const double ratio = (m - 1) / (m + 1);
  const double angle = times(s, 0x1.921fb54442d18p1, unit_fraction(bits.y) - 0.5);
  double log_sum = 1.0 / 21;
  double sin_sum = 1;
#pragma unroll
  for (int k = 20; k >= 2; k -= 2) {
    log_sum = times(s, log_sum, times(s, ratio, ratio)) + 1.0 / (k - 1);
    sin_sum = 1 - times(s, sin_sum, times(s, times(s, angle, angle), 1.0 / (k * (k + 1))));
  }
  const double logarithm = times(s, 2 * ratio, log_sum) - times(s, (int)halvings, 0x1.62e42fefa39efp-1);
  return mean + times(s, sd, times(s, sqrt(0 - 2 * logarithm), times(s, angle, sin_sum)));
}
)";

}  // namespace

std::string_view formula_prelude() { return prelude_text; }

}  // namespace clpipe::core
