#include "data/convert.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "base/diagnostic.hpp"
#include "data/nan_payloads.hpp"

namespace clpipe::core {
namespace {

template <class T>
using Widened = std::conditional_t<!std::is_integral_v<T>, double,
                                   std::conditional_t<std::is_same_v<T, uint64_t>, uint64_t, int64_t>>;

/// Calls `loop(stride)`, with a constant if the scalars are packed, so that the compiler can vectorise it.
template <class T, class Loop>
auto with_stride(size_t stride, Loop loop) {
  return stride == sizeof(T) ? loop(std::integral_constant<size_t, sizeof(T)>()) : loop(stride);
}

template <class To, class From>
bool fits(From value) {
  if constexpr (!std::is_integral_v<To>) {
    // A finite value fits unless it rounds to infinity.
    constexpr double overflow = sizeof(To) == 2 ? 65520.0 : 0x1.ffffffp127;
    if constexpr (sizeof(To) == 8 || (sizeof(To) == 4 && std::is_integral_v<From>)) return true;
    const double size = std::fabs(static_cast<double>(value));
    return !(size >= overflow) | (size == std::numeric_limits<double>::infinity());
  } else if constexpr (std::is_integral_v<From>) {
    return std::in_range<To>(value);
  } else {
    constexpr auto low = static_cast<double>(std::numeric_limits<To>::min());
    constexpr double past_high = 2 * static_cast<double>((std::numeric_limits<To>::max() >> 1) + 1);
    return value >= low && value < past_high && static_cast<double>(static_cast<To>(value)) == value;
  }
}

template <class To, class From>
size_t store_as(const uint64_t* from, size_t count, std::byte* to, size_t stride, Purpose purpose) {
  // Doubles pay for the look at NaN payloads only in a block that holds a NaN or a misfit.
  constexpr bool real_to_real = std::is_same_v<From, double> && !std::is_integral_v<To>;
  constexpr double ordinary = sizeof(To) == 2 ? 65504.0 : sizeof(To) == 4 ? 3e38 : 1e308;
  const auto plain = [](From value) {
    if constexpr (real_to_real) return std::fabs(value) <= ordinary;
    return fits<To>(value);
  };
  const bool all_plain = with_stride<To>(stride, [&](auto step) {
    uint64_t unusual = 0;
    for (size_t k = 0; k < count; ++k) {
      const auto value = std::bit_cast<From>(from[k]);
      const bool is_plain = plain(value);
      unusual |= is_plain ? 0 : 1;
      const auto narrow = static_cast<To>(is_plain || !std::is_integral_v<To> ? value : From{});
      std::memcpy(to + k * step, &narrow, sizeof narrow);
    }
    return unusual == 0;
  });
  if (all_plain) return count;
  for (size_t k = 0; k < count; ++k) {
    const auto value = std::bit_cast<From>(from[k]);
    if (!fits<To>(value)) return k;
    if constexpr (real_to_real) {
      const auto narrow = static_cast<To>(purpose == Purpose::memory ? unspelled(value) : value);
      std::memcpy(to + k * stride, &narrow, sizeof narrow);
    }
  }
  return count;
}

}  // namespace

void load_values(Scalar scalar, const std::byte* from, size_t stride, size_t count, uint64_t* to) {
  visit_scalar(scalar, [&]<class T>(T) {
    with_stride<T>(stride, [&](auto step) {
      for (size_t k = 0; k < count; ++k) {
        T value;
        std::memcpy(&value, from + k * step, sizeof value);
        to[k] = std::bit_cast<uint64_t>(static_cast<Widened<T>>(value));
      }
    });
  });
}

size_t store_values(Kind kind, const uint64_t* from, size_t count, Scalar scalar, std::byte* to,
                    size_t stride, Purpose purpose) {
  return visit_scalar(scalar, [&]<class T>(T) {
    if (kind == Kind::real) return store_as<T, double>(from, count, to, stride, purpose);
    if (kind == Kind::unsigned_integer) return store_as<T, uint64_t>(from, count, to, stride, purpose);
    return store_as<T, int64_t>(from, count, to, stride, purpose);
  });
}

Number load_value(Scalar scalar, const std::byte* from) {
  Number value{kind_of(scalar)};
  load_values(scalar, from, 0, 1, &value.bits);
  return value;
}

bool store_value(Number value, Scalar scalar, std::byte* to, Purpose purpose) {
  return store_values(value.kind, &value.bits, 1, scalar, to, 0, purpose) == 1;
}

std::string misfit_message(Number value, Scalar scalar) { return misfit_message(to_string(value), scalar); }

std::string misfit_message(std::string_view value, Scalar scalar) {
  const std::string range = visit_scalar(scalar, []<class T>(T) -> std::string {
    if constexpr (std::is_integral_v<T>) {
      return fmt::format("whole numbers from {} to {}", +std::numeric_limits<T>::min(),
                         +std::numeric_limits<T>::max());
    }
    return sizeof(T) == 2 ? "up to 65504" : sizeof(T) == 4 ? "up to 3.4028235e+38" : "up to 1.8e+308";
  });
  return fmt::format("{} does not fit {} ({})", value, name_of(scalar), range);
}

void fail_misfit(const Location& where, Number value, Scalar scalar, std::string_view target) {
  fail_input(where, fmt::format("{}: {}", target, misfit_message(value, scalar)),
             {fmt::format("if the conversion is meant, write {}(...)", name_of(scalar))});
}

}  // namespace clpipe::core
