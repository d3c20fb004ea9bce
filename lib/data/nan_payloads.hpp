#pragma once

#include <bit>
#include <cstdint>

#include "data/scalar.hpp"

namespace clpipe::core {

// Two quiet NaNs carry a meaning. Each is recognised by the top bits of its payload, so it survives any
// conversion between half, float and double.

/// Poison: the value of floating-point memory that nothing has written.
constexpr uint64_t poison_nan_bits = 0x7ffd'6800'0000'0000;
/// The literal `nan`, as spelled in a pipeline. A check lets it match a NaN; memory and kernels get a plain
/// NaN in its place.
constexpr uint64_t spelled_nan_bits = 0x7ffa'9400'0000'0000;
constexpr uint64_t plain_nan_bits = 0x7ff8'0000'0000'0000;

constexpr double poison_nan = std::bit_cast<double>(poison_nan_bits);
constexpr double spelled_nan = std::bit_cast<double>(spelled_nan_bits);
constexpr double plain_nan = std::bit_cast<double>(plain_nan_bits);

constexpr uint64_t without_sign(double value) { return std::bit_cast<uint64_t>(value) << 1 >> 1; }
constexpr bool is_poison_nan(double value) { return without_sign(value) == poison_nan_bits; }
constexpr bool is_spelled_nan(double value) { return without_sign(value) == spelled_nan_bits; }

/// Turns the literal `nan` into a plain NaN of the same sign, and returns any other value as it is.
constexpr double unspelled(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  return is_spelled_nan(value) ? std::bit_cast<double>(bits ^ spelled_nan_bits ^ plain_nan_bits) : value;
}

}  // namespace clpipe::core
