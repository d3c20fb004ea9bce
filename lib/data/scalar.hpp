#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace clpipe::core {

/// Narrows from double in one rounding; going through float would round twice.
using Half = _Float16;

enum class Scalar : uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64 };

constexpr bool is_real(Scalar scalar) { return scalar >= Scalar::f16; }
constexpr bool is_unsigned(Scalar scalar) { return !is_real(scalar) && static_cast<int>(scalar) % 2 == 1; }

/// Calls `visitor(T{})` with the C++ type that holds `scalar`.
template <class Visitor>
constexpr decltype(auto) visit_scalar(Scalar scalar, Visitor&& visitor) {
  switch (scalar) {
    case Scalar::i8: return visitor(int8_t{});
    case Scalar::u8: return visitor(uint8_t{});
    case Scalar::i16: return visitor(int16_t{});
    case Scalar::u16: return visitor(uint16_t{});
    case Scalar::i32: return visitor(int32_t{});
    case Scalar::u32: return visitor(uint32_t{});
    case Scalar::i64: return visitor(int64_t{});
    case Scalar::u64: return visitor(uint64_t{});
    case Scalar::f16: return visitor(Half{});
    case Scalar::f32: return visitor(float{});
    case Scalar::f64: break;
  }
  return visitor(double{});
}

constexpr size_t size_of(Scalar scalar) {
  return visit_scalar(scalar, [](auto value) { return sizeof value; });
}

/// As OpenCL C spells it.
constexpr std::string_view name_of(Scalar scalar) {
  constexpr std::string_view names[] = {"char", "uchar", "short", "ushort", "int",   "uint",
                                        "long", "ulong", "half",  "float",  "double"};
  return names[static_cast<size_t>(scalar)];
}

/// The unsigned integer as large as T.
template <class T>
using BitsOf = std::conditional_t<
    sizeof(T) == 1, uint8_t,
    std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

}  // namespace clpipe::core
