#include "expr/random.hpp"

#include <Random123/philox.h>

#include <cmath>
#include <numbers>

#include "expr/vectorise.hpp"

namespace clpipe::core {
namespace {

constexpr uint32_t low_word(uint64_t value) { return static_cast<uint32_t>(value); }
constexpr uint32_t high_word(uint64_t value) { return static_cast<uint32_t>(value >> 32); }
constexpr uint64_t joined_words(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

/// The top 53 bits as a multiple of 2^-53. Each half converts exactly, and in vector code.
double unit_fraction(uint64_t bits) {
  const auto exactly = [](uint64_t small) {
    return std::bit_cast<double>(small | 0x4330'0000'0000'0000) - 0x1p52;
  };
  return exactly(bits >> 32) * 0x1p-32 + exactly(low_word(bits) >> 11) * 0x1p-53;
}

/// For 2^-53 <= x <= 1.
double series_log(double x) {
  constexpr uint64_t root_of_half = 0x3fe6'a09e'667f'3bcd;
  const auto bits = std::bit_cast<uint64_t>(x);
  const uint64_t halvings = (root_of_half - 1 + (uint64_t{1} << 52) - bits) >> 52;
  const double m = std::bit_cast<double>(bits + (halvings << 52));
  const double s = (m - 1) / (m + 1);
  const double square = s * s;
  double sum = 1.0 / 21;
#pragma GCC unroll 10
  for (int k = 19; k >= 1; k -= 2) sum = sum * square + 1.0 / k;
  return 2 * s * sum - static_cast<int32_t>(halvings) * std::numbers::ln2;
}

/// For -pi/2 <= x <= pi/2.
double series_sin(double x) {
  const double square = x * x;
  double sum = 1;
#pragma GCC unroll 10
  for (int k = 20; k >= 2; k -= 2) sum = 1 - sum * (square * (1.0 / (k * (k + 1))));
  return x * sum;
}

double standard_normal(uint64_t first, uint64_t second) {
  const double radius = std::sqrt(0 - 2 * series_log(1 - unit_fraction(first)));
  return radius * series_sin(std::numbers::pi * (unit_fraction(second) - 0.5));
}

/// The draw as a 128-bit fraction, times `span`, rounded down.
uint64_t scaled_draw(uint64_t first, uint64_t second, uint64_t span) {
  using Wide = unsigned __int128;
  return static_cast<uint64_t>((Wide{first} * span + (Wide{second} * span >> 64)) >> 64);
}

template <class Real>
void spread_uniformly(const Column& a, const Column& b, size_t count, uint64_t* results) {
  const auto spread = [](uint64_t draw, uint64_t low_bits, uint64_t high_bits) {
    const auto low = std::bit_cast<double>(low_bits);
    const auto high = std::bit_cast<double>(high_bits);
    const double value = low + (high - low) * unit_fraction(draw);
    const double stored = static_cast<Real>(value);
    const bool reaches_high = (stored >= static_cast<Real>(high)) & (std::fabs(stored) < HUGE_VAL);
    return reaches_high ? low_bits : std::bit_cast<uint64_t>(value);
  };
  if (a.is_same() && b.is_same()) {
    return vectorised([=, low = a.first, high = b.first] {
      for (size_t k = 0, end = count; k < end; ++k) results[k] = spread(results[k], low, high);
    });
  }
  for (size_t k = 0; k < count; ++k) results[k] = spread(results[k], a[k], b[k]);
}

void draw_words(RandomKey key, const uint64_t* __restrict elements, uint32_t place, uint32_t call,
                size_t count, uint64_t* __restrict first, uint64_t* __restrict second) {
  for (size_t k = 0; k < count; ++k) {
    const auto words = philox({low_word(elements[k]), high_word(elements[k]), place, call}, key);
    first[k] = joined_words(words[0], words[1]);
    second[k] = joined_words(words[2], words[3]);
  }
}

void make_normal(uint64_t* __restrict first, const uint64_t* __restrict second, size_t count) {
  for (size_t k = 0; k < count; ++k) first[k] = std::bit_cast<uint64_t>(standard_normal(first[k], second[k]));
}

}  // namespace

std::array<uint32_t, 4> philox(std::array<uint32_t, 4> counter, RandomKey key) {
  const philox4x32_ctr_t words =
      philox4x32_R(10, {{counter[0], counter[1], counter[2], counter[3]}}, {{key[0], key[1]}});
  return {words.v[0], words.v[1], words.v[2], words.v[3]};
}

RandomKey random_key(uint64_t seed, std::string_view buffer_name, uint64_t draw) {
  RandomKey key = {low_word(seed), high_word(seed)};
  const auto absorb = [&](std::array<uint32_t, 4> counter) {
    const auto words = philox(counter, key);
    key = {words[0], words[1]};
  };
  for (const char byte : buffer_name) absorb({static_cast<unsigned char>(byte), 0, 0, 0});
  absorb({low_word(draw), high_word(draw), 0, 1});
  return key;
}

bool can_draw(const Node& call, uint64_t a, uint64_t b) {
  if (call.kind == Kind::unsigned_integer) return a < b;
  if (call.kind == Kind::integer) return static_cast<int64_t>(a) < static_cast<int64_t>(b);
  const auto x = std::bit_cast<double>(a);
  const auto y = std::bit_cast<double>(b);
  return call.op == Op::uniform ? x <= y && std::isfinite(y - x)
                                : std::isfinite(x) && std::isfinite(y) && y >= 0;
}

void draw_values(const Node& call, RandomKey key, const uint64_t* elements, uint64_t place, const Column& a,
                 const Column& b, size_t count, uint64_t* results) {
  std::array<uint64_t, ElementEvaluator::block_size> second;
  vectorised([&] {
    draw_words(key, elements, low_word(place), low_word(call.index), count, results, second.data());
  });
  if (call.op == Op::randint) {
    for (size_t k = 0; k < count; ++k) results[k] = a[k] + scaled_draw(results[k], second[k], b[k] - a[k]);
  } else if (call.op == Op::normal) {
    vectorised([&] { make_normal(results, second.data(), count); });
    for (size_t k = 0; k < count; ++k) {
      const double scaled = std::bit_cast<double>(b[k]) * std::bit_cast<double>(results[k]);
      results[k] = std::bit_cast<uint64_t>(std::bit_cast<double>(a[k]) + scaled);
    }
  } else if (call.scalar == Scalar::f16) {
    spread_uniformly<Half>(a, b, count, results);
  } else if (call.scalar == Scalar::f32) {
    spread_uniformly<float>(a, b, count, results);
  } else {
    spread_uniformly<double>(a, b, count, results);
  }
}

}  // namespace clpipe::core
