#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "data/number.hpp"

namespace clpipe::core {

enum class Op : uint8_t {
  constant,
  variable,  ///< `index` is its slot in the Context.
  poison,    ///< What an unwritten integer of type `scalar` holds; `index` is the Source.
  local,     ///< `index` is its slot in the evaluator.
  once,      ///< Its operand, which uses no local, evaluated once; `index` numbers it.
  load,      ///< The scalar at an element and a byte within it; `index` is its Load.
  reduce,    ///< `index` is its Reduction.
  length,    ///< How many elements a computed array has; `index` is its Source.
  fma,
  sequence,  ///< The last of some pieces, each of which starts from the one before; `index` is their list.
  choose,
  both,
  either,
  uniform,  ///< For these three, `index` is the call's position in the formula.
  normal,
  randint,

  // The rest have an Operation.
  add,
  subtract,
  multiply,
  divide,  ///< `index` numbers it.
  remainder,
  power,
  ceil_div,
  round_up,
  minimum,
  maximum,
  negate,
  abs,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  bit_not,
  logical_not,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  cast,       ///< To `scalar`.
  as_bits,    ///< To `scalar`.
  whole,      ///< The same value as a long, which it must fit.
  subscript,  ///< Its first operand, which must be below its second; `index` is the Source.
  floor,
  ceil,
  round,
  sqrt,
  fmod,
  library,           ///< A function of C's mathematical library.
  nan_free_library,  ///< One that can turn a NaN into an ordinary value, as `fmax` does.
  popcount,
  isnan,
  isinf,
  is_poison,
  divides_evenly,  ///< These three are in no tree: they only fail, where a block needs a closer look.
  ordered,
  written,
};

constexpr bool is_comparison(Op op) { return op >= Op::less && op <= Op::not_equal; }
/// Whether the operation gives an ordinary value for an unwritten real, and so hides it from a check.
constexpr bool hides_poison(Op op) {
  return is_comparison(op) || op == Op::isinf || op == Op::nan_free_library;
}

/// The bits of one Number for each element of a block: an array, or else `first + k * step`. A progression
/// does not wrap as a `long`, and one of reals has a step of 0.
struct Column {
  const uint64_t* values = nullptr;
  uint64_t first = 0;
  uint64_t step = 0;

  static Column same(uint64_t value) { return {nullptr, value, 0}; }
  bool is_same() const { return values == nullptr && step == 0; }
  uint64_t operator[](size_t k) const { return values != nullptr ? values[k] : first + k * step; }
};

/// What an Op does to operands of one Kind. Both calls are safe on any bits, and give false if a result is
/// an error. An operation with one operand ignores `b`.
struct Operation {
  bool (*one)(uint64_t a, uint64_t b, uint64_t& result);
  /// Each operand is an array apart from `results`, or the same throughout; the first of one, or either of
  /// two, is an array.
  bool (*many)(const Column& a, const Column& b, size_t count, uint64_t* results);
};

/// `kind` is that of the first operand. `scalar` matters only to `cast` and `as_bits`.
const Operation& operation_for(Op op, Kind kind, Scalar scalar = Scalar::f64);

}  // namespace clpipe::core
