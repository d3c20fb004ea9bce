#pragma once

#include <bit>
#include <cstdint>
#include <string>

#include "data/scalar.hpp"

namespace clpipe::core {

/// What arithmetic is done on: `long`, `ulong` and `double`. A boolean is a `long` that prints as a word.
enum class Kind : uint8_t { boolean, integer, unsigned_integer, real };

constexpr Kind kind_of(Scalar scalar) {
  return is_real(scalar) ? Kind::real : scalar == Scalar::u64 ? Kind::unsigned_integer : Kind::integer;
}

/// One value of any Kind.
struct Number {
  Kind kind = Kind::integer;
  uint64_t bits = 0;

  static constexpr Number of_bool(bool value) { return {Kind::boolean, value ? 1U : 0U}; }
  static constexpr Number of_long(int64_t value) { return {Kind::integer, static_cast<uint64_t>(value)}; }
  static constexpr Number of_ulong(uint64_t value) { return {Kind::unsigned_integer, value}; }
  static constexpr Number of_real(double value) { return {Kind::real, std::bit_cast<uint64_t>(value)}; }

  /// For the integer kinds only.
  constexpr int64_t as_long() const { return static_cast<int64_t>(bits); }
  constexpr double as_real() const {
    if (kind == Kind::real) return std::bit_cast<double>(bits);
    return kind == Kind::unsigned_integer ? static_cast<double>(bits) : static_cast<double>(as_long());
  }
  constexpr bool is_true() const { return kind == Kind::real ? as_real() != 0 : bits != 0; }

  /// The same kind and bits.
  bool operator==(const Number&) const = default;
};

/// `true`, `12`, `0.1`, `nan`, `-inf`. A real gets the fewest digits that tell it from its neighbours
/// in `precision`, and no `.0`.
std::string to_string(Number number, Scalar precision = Scalar::f64);
/// The same, but a whole real ends in `.0`, so that it is read back as a real.
std::string to_literal(Number number, Scalar precision = Scalar::f64);

}  // namespace clpipe::core
