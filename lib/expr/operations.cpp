#include "expr/operations.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "data/nan_payloads.hpp"
#include "expr/vectorise.hpp"

namespace clpipe::core {
namespace {

// A rule is a lambda of one or two operands and a flag, to which it adds bits for an error. It does not
// branch where it need not, so that a loop over it becomes vector code.

using Flag = uint64_t;
constexpr int64_t least_long = std::numeric_limits<int64_t>::min();

template <class T>
uint64_t widened_bits(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(value);
  } else {
    return std::bit_cast<uint64_t>(static_cast<double>(value));
  }
}

template <class T, class Rule>
struct Lifted {
  static constexpr bool is_unary = std::is_invocable_v<Rule, T, Flag&>;

  static uint64_t apply(uint64_t a, uint64_t b, Flag& bad) {
    if constexpr (is_unary) {
      return widened_bits(Rule()(std::bit_cast<T>(a), bad));
    } else {
      return widened_bits(Rule()(std::bit_cast<T>(a), std::bit_cast<T>(b), bad));
    }
  }

  static bool one(uint64_t a, uint64_t b, uint64_t& result) {
    Flag bad = 0;
    result = apply(a, b, bad);
    return bad == 0;
  }

  static bool loop(const uint64_t* __restrict a, uint64_t same_a, const uint64_t* __restrict b,
                   uint64_t same_b, size_t count, uint64_t* __restrict results) {
    Flag bad = 0;
    if (is_unary || b == nullptr) {
      for (size_t k = 0; k < count; ++k) results[k] = apply(a[k], same_b, bad);
    } else if (a == nullptr) {
      for (size_t k = 0; k < count; ++k) results[k] = apply(same_a, b[k], bad);
    } else {
      for (size_t k = 0; k < count; ++k) results[k] = apply(a[k], b[k], bad);
    }
    return bad == 0;
  }

  static bool plain(const Column& a, const Column& b, size_t count, uint64_t* results) {
    Flag bad = 0;
    for (size_t k = 0; k < count; ++k) results[k] = apply(a[k], b[k], bad);
    return bad == 0;
  }

  static bool wide(const Column& a, const Column& b, size_t count, uint64_t* results) {
    return vectorised([&] { return loop(a.values, a.first, b.values, b.first, count, results); });
  }
};

/// For a rule that takes a few instructions.
template <class T, class Rule>
const Operation& quick(Rule) {
  static constexpr Operation operation{Lifted<T, Rule>::one, Lifted<T, Rule>::wide};
  return operation;
}

/// For a rule that vector code would not speed up.
template <class T, class Rule>
const Operation& slow(Rule) {
  static constexpr Operation operation{Lifted<T, Rule>::one, Lifted<T, Rule>::plain};
  return operation;
}

template <class T>
T product(T a, T b, Flag& bad) {
  T result = 0;
  bad |= __builtin_mul_overflow(a, b, &result) && std::is_signed_v<T>;
  return result;
}

/// The quotient and the remainder.
template <class T>
std::pair<T, T> division(T a, T b, Flag& bad) {
  if (b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1))) {
    bad |= b == 0 || a == static_cast<T>(least_long);
    return {static_cast<T>(0 - static_cast<uint64_t>(a)), 0};
  }
  // Many processors divide short numbers several times faster.
  if (static_cast<uint64_t>(a | b) >> 32 == 0) {
    return {static_cast<uint32_t>(a) / static_cast<uint32_t>(b),
            static_cast<uint32_t>(a) % static_cast<uint32_t>(b)};
  }
  return {a / b, a % b};
}

template <class T>
T quotient_rounded_up(T a, T b, Flag& bad) {
  const auto [quotient, rest] = division(a, b, bad);
  return quotient + (rest != 0 && (rest > 0) == (b > 0) ? 1 : 0);
}

template <class T>
T integer_power(T base, T exponent, Flag& bad) {
  bad |= static_cast<uint64_t>(exponent) >> 63;
  T result = 1;
  for (auto rest = static_cast<uint64_t>(exponent); rest != 0; rest >>= 1) {
    if ((rest & 1) != 0) result = product(result, base, bad);
    if (rest > 1) base = product(base, base, bad);
  }
  return result;
}

template <class T>
T shifted_left(T a, T b, Flag& bad) {
  const auto result = static_cast<T>(static_cast<uint64_t>(a) << (b & 63));
  bad |= static_cast<uint64_t>(b) >> 6;
  if constexpr (std::is_signed_v<T>) bad |= (result >> (b & 63)) ^ a;
  return result;
}

template <class To, class From>
To cast_value(From value, Flag& bad) {
  if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    constexpr auto low = static_cast<double>(std::numeric_limits<To>::min());
    constexpr double past_high = 2 * static_cast<double>((std::numeric_limits<To>::max() >> 1) + 1);
    const bool fits = (value > low - 1 || value == low) && value < past_high;
    bad |= !fits;
    return static_cast<To>(fits ? value : 0);
  } else if constexpr (std::is_same_v<To, Half>) {
    return static_cast<Half>(static_cast<double>(value));
  } else {
    return static_cast<To>(value);
  }
}

/// A real is first rounded to the real type of To's size. An integer must fit that size, with either sign.
template <class To, class From>
To reinterpreted(From value, Flag& bad) {
  using Bits = BitsOf<To>;
  if constexpr (std::is_integral_v<From>) {
    bad |= !std::in_range<Bits>(value) && !std::in_range<std::make_signed_t<Bits>>(value);
    return std::bit_cast<To>(static_cast<Bits>(value));
  } else if constexpr (sizeof(To) == 1) {
    bad |= 1;
    return 0;
  } else {
    using Real =
        std::conditional_t<sizeof(To) == 2, Half, std::conditional_t<sizeof(To) == 4, float, double>>;
    return std::bit_cast<To>(static_cast<Real>(unspelled(value)));
  }
}

template <class T>
const Operation& conversion(Op op, Scalar scalar) {
  return visit_scalar(scalar, [&]<class To>(To) -> const Operation& {
    if (op == Op::as_bits) return slow<T>([](T a, Flag& bad) { return reinterpreted<To>(a, bad); });
    return quick<T>([](T a, Flag& bad) { return cast_value<To>(a, bad); });
  });
}

template <class T>
const Operation& common_operation(Op op, Scalar scalar) {
  switch (op) {
    case Op::less: return quick<T>([](T a, T b, Flag&) { return a < b; });
    case Op::less_equal: return quick<T>([](T a, T b, Flag&) { return a <= b; });
    case Op::greater: return quick<T>([](T a, T b, Flag&) { return a > b; });
    case Op::greater_equal: return quick<T>([](T a, T b, Flag&) { return a >= b; });
    case Op::equal: return quick<T>([](T a, T b, Flag&) { return a == b; });
    case Op::not_equal: return quick<T>([](T a, T b, Flag&) { return a != b; });
    // NOLINTBEGIN(misc-redundant-expression): b != b finds a NaN, and is false for integers.
    case Op::minimum: return quick<T>([](T a, T b, Flag&) { return (b < a) | (b != b) ? b : a; });
    case Op::maximum: return quick<T>([](T a, T b, Flag&) { return (b > a) | (b != b) ? b : a; });
    // NOLINTEND(misc-redundant-expression)
    case Op::cast:
    case Op::as_bits: return conversion<T>(op, scalar);
    default: throw std::logic_error("an operation on a kind of value that it does not take");
  }
}

const Operation& real_operation(Op op, Scalar scalar) {
  using T = double;
  switch (op) {
    case Op::add: return quick<T>([](T a, T b, Flag&) { return a + b; });
    case Op::subtract: return quick<T>([](T a, T b, Flag&) { return a - b; });
    case Op::multiply: return quick<T>([](T a, T b, Flag&) { return a * b; });
    case Op::divide: return quick<T>([](T a, T b, Flag&) { return a / b; });
    case Op::power: return slow<T>([](T a, T b, Flag&) { return b == 2 ? a * a : std::pow(a, b); });
    case Op::negate: return quick<T>([](T a, Flag&) { return -a; });
    case Op::abs: return quick<T>([](T a, Flag&) { return std::fabs(a); });
    case Op::floor: return quick<T>([](T a, Flag&) { return std::floor(a); });
    case Op::ceil: return quick<T>([](T a, Flag&) { return std::ceil(a); });
    case Op::round: return slow<T>([](T a, Flag&) { return std::round(a); });
    case Op::sqrt: return quick<T>([](T a, Flag&) { return std::sqrt(a); });
    case Op::fmod: return slow<T>([](T a, T b, Flag&) { return std::fmod(a, b); });
    case Op::isnan: return quick<T>([](T a, Flag&) { return a != a; });
    case Op::isinf:
      return quick<T>([](T a, Flag&) { return std::fabs(a) == std::numeric_limits<T>::infinity(); });
    case Op::is_poison: return quick<T>([](T a, Flag&) { return is_poison_nan(a); });
    case Op::written:
      return quick<T>(
          [](T a, T b, Flag& bad) { return bad |= Flag{is_poison_nan(a)} | Flag{is_poison_nan(b)}, 0; });
    case Op::ordered: return quick<T>([](T a, T b, Flag& bad) { return bad |= (a != a) | (b != b), 0; });
    case Op::whole:
      return slow<T>([](T a, Flag& bad) { return bad |= std::trunc(a) != a, cast_value<int64_t>(a, bad); });
    default: return common_operation<T>(op, scalar);
  }
}

/// What does not depend on the sign. Sums of `long`s are done on these bits too, and add their own checks.
const Operation* bitwise_operation(Op op) {
  using T = uint64_t;
  switch (op) {
    case Op::bit_and: return &quick<T>([](T a, T b, Flag&) { return a & b; });
    case Op::bit_or: return &quick<T>([](T a, T b, Flag&) { return a | b; });
    case Op::bit_xor: return &quick<T>([](T a, T b, Flag&) { return a ^ b; });
    case Op::bit_not: return &quick<T>([](T a, Flag&) { return ~a; });
    case Op::popcount: return &slow<T>([](T a, Flag&) { return std::popcount(a); });
    case Op::logical_not: return &quick<T>([](T a, Flag&) { return a == 0; });
    case Op::subscript: return &quick<T>([](T a, T b, Flag& bad) { return bad |= a >= b, a < b ? a : 0; });
    case Op::whole: return &quick<T>([](T a, Flag& bad) { return bad |= a >> 63, a; });
    default: return nullptr;
  }
}

template <class T>
const Operation& integer_operation(Op op, Scalar scalar) {
  using U = uint64_t;
  /// Picks the sign bit, which marks an overflow, of a `long` only.
  static constexpr U sign = std::is_signed_v<T> ? U{1} << 63 : 0;
  switch (op) {
    case Op::add:
      return quick<U>([](U a, U b, Flag& bad) { return bad |= ~(a ^ b) & (a ^ (a + b)) & sign, a + b; });
    case Op::subtract:
      return quick<U>([](U a, U b, Flag& bad) { return bad |= (a ^ b) & (a ^ (a - b)) & sign, a - b; });
    case Op::negate: return quick<U>([](U a, Flag& bad) { return bad |= a & (0 - a) & sign, 0 - a; });
    case Op::abs:
      return quick<U>([](U a, Flag& bad) { return bad |= a & (0 - a) & sign, (a & sign) != 0 ? 0 - a : a; });
    case Op::multiply: return quick<T>([](T a, T b, Flag& bad) { return product(a, b, bad); });
    case Op::divide: return slow<T>([](T a, T b, Flag& bad) { return division(a, b, bad).first; });
    case Op::remainder:
      return slow<T>([](T a, T b, Flag& bad) {
        Flag of_quotient = 0;
        bad |= b == 0;
        return division(a, b, of_quotient).second;
      });
    case Op::divides_evenly:
      return slow<T>([](T a, T b, Flag& bad) {
        const T rest = division(a, b, bad).second;
        return bad |= rest != 0, 0;
      });
    case Op::power: return slow<T>([](T a, T b, Flag& bad) { return integer_power(a, b, bad); });
    case Op::ceil_div: return slow<T>([](T a, T b, Flag& bad) { return quotient_rounded_up(a, b, bad); });
    case Op::round_up:
      return slow<T>([](T a, T b, Flag& bad) { return product(quotient_rounded_up(a, b, bad), b, bad); });
    case Op::shift_left: return quick<T>([](T a, T b, Flag& bad) { return shifted_left(a, b, bad); });
    case Op::shift_right:
      return quick<T>([](T a, T b, Flag& bad) { return bad |= static_cast<U>(b) >> 6, a >> (b & 63); });
    default: break;
  }
  const Operation* bitwise = bitwise_operation(op);
  return bitwise != nullptr ? *bitwise : common_operation<T>(op, scalar);
}

}  // namespace

const Operation& operation_for(Op op, Kind kind, Scalar scalar) {
  if (kind == Kind::real) return real_operation(op, scalar);
  if (kind == Kind::unsigned_integer) return integer_operation<uint64_t>(op, scalar);
  return integer_operation<int64_t>(op, scalar);
}

}  // namespace clpipe::core
