#include "expr/columns.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "data/convert.hpp"
#include "expr/vectorise.hpp"

namespace clpipe::core {
namespace {

/// Whether a progression rises or stays from a start that is not negative.
bool counts_up(const Column& column, size_t count) {
  const auto first = static_cast<int64_t>(column.first);
  return column.values == nullptr && first >= 0 && first <= static_cast<int64_t>(column[count - 1]);
}

/// The quotients or the remainders of a progression that counts up, with two divisions in all.
Column divide_progression(bool remainders, const Column& a, uint64_t divisor, size_t count, uint64_t* out) {
  uint64_t quotient = a.first / divisor;
  uint64_t rest = a.first % divisor;
  const uint64_t quotient_step = a.step / divisor;
  const uint64_t rest_step = a.step % divisor;
  const bool never_carries = a[count - 1] / divisor == quotient + (count - 1) * quotient_step;
  if (never_carries)
    return remainders ? Column{nullptr, rest, rest_step} : Column{nullptr, quotient, quotient_step};
  for (size_t k = 0; k < count; ++k) {
    out[k] = remainders ? rest : quotient;
    rest += rest_step;
    const bool carries = rest >= divisor;
    rest -= carries ? divisor : 0;
    quotient += quotient_step + (carries ? 1 : 0);
  }
  return {out};
}

template <class T>
uint64_t widened_at(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(value);
  } else {
    return std::bit_cast<uint64_t>(static_cast<double>(value));
  }
}

template <class T>
void widen_packed(const std::byte* __restrict from, size_t count, uint64_t* __restrict out) {
  for (size_t k = 0; k < count; ++k) out[k] = widened_at<T>(from + k * sizeof(T));
}

}  // namespace

void copy_column(const Column& column, size_t count, uint64_t* out) {
  if (column.values != nullptr) {
    if (column.values != out) std::copy_n(column.values, count, out);
    return;
  }
  vectorised([=] {
    uint64_t value = column.first;
    const uint64_t step = column.step;
    for (uint64_t *at = out, *end = out + count; at != end; ++at, value += step) *at = value;
  });
}

const uint64_t* as_array(const Column& column, size_t count, uint64_t* out) {
  if (column.values != nullptr) return column.values;
  copy_column(column, count, out);
  return out;
}

std::optional<Column> apply_to_progressions(Op op, Kind kind, const Column& a, const Column& b, size_t count,
                                            uint64_t* out) {
  if (op == Op::divide || op == Op::remainder) {
    if (!counts_up(a, count) || !b.is_same() || static_cast<int64_t>(b.first) <= 0) return std::nullopt;
    return divide_progression(op == Op::remainder, a, b.first, count, out);
  }
  const bool is_linear = op == Op::add || op == Op::subtract || op == Op::negate || op == Op::subscript ||
                         (op == Op::multiply && (a.is_same() || b.is_same()));
  const bool is_ordering = op >= Op::less && op <= Op::greater_equal && kind != Kind::unsigned_integer;
  if (!is_linear && !is_ordering) return std::nullopt;
  // What holds for both ends of a line, as longs, holds between them.
  const Operation& operation = operation_for(op, Kind::integer);
  uint64_t first = 0;
  uint64_t last = 0;
  if (!operation.one(a.first, b.first, first) || !operation.one(a[count - 1], b[count - 1], last))
    return std::nullopt;
  if (first == last) return Column::same(first);
  if (is_ordering) return std::nullopt;
  uint64_t second = 0;
  operation.one(a[1], b[1], second);
  return Column{nullptr, first, second - first};
}

std::optional<Column> progression_as_reals(const Column& column, size_t count, uint64_t* out) {
  if (!counts_up(column, count) || column[count - 1] >> 53 != 0) return std::nullopt;
  vectorised([=] {
    const auto first = static_cast<double>(column.first);
    const auto step = static_cast<double>(column.step);
    uint64_t* const to = out;
    for (int k = 0, end = static_cast<int>(count); k < end; ++k)
      to[k] = std::bit_cast<uint64_t>(first + k * step);
  });
  return Column{out};
}

Column coordinate_column(const Column& index, size_t stride, size_t extent, size_t count, uint64_t* out) {
  const Column rows = index.values != nullptr ? index : divide_progression(false, index, stride, count, out);
  if (rows.values == nullptr) return divide_progression(true, rows, extent, count, out);
  for (size_t k = 0; k < count; ++k) {
    const uint64_t row = index.values != nullptr ? index.values[k] / stride : out[k];
    out[k] = row < extent ? row : row % extent;
  }
  return {out};
}

size_t narrow_mask(const uint64_t* within, const uint64_t* condition, bool wanted, size_t count,
                   uint64_t* out) {
  const auto loop = [](const uint64_t* __restrict outer, const uint64_t* __restrict tested, uint64_t flip,
                       size_t end, uint64_t* __restrict mask) {
    size_t set_count = 0;
    for (size_t k = 0; k < end; ++k)
      set_count += mask[k] = (tested[k] ^ flip) & (outer != nullptr ? outer[k] : 1);
    return set_count;
  };
  return vectorised([&] { return loop(within, condition, wanted ? 0 : 1, count, out); });
}

void blend(const uint64_t* mask, const uint64_t* chosen, size_t count, uint64_t* out) {
  const auto loop = [](const uint64_t* __restrict takes, const uint64_t* __restrict from, size_t end,
                       uint64_t* __restrict to) {
    for (size_t k = 0; k < end; ++k) to[k] ^= (to[k] ^ from[k]) & (0 - takes[k]);
  };
  vectorised([&] { loop(mask, chosen, count, out); });
}

Column load_column(Scalar scalar, const std::byte* data, size_t size, const Column& elements,
                   const Column& offsets, size_t count, uint64_t* out) {
  const std::byte* first = data + elements[0] * size + offsets[0];
  if (elements.is_same() && offsets.is_same()) return Column::same(load_value(scalar, first).bits);
  const bool is_packed =
      elements.values == nullptr && elements.step == 1 && size == size_of(scalar) && offsets.is_same();
  visit_scalar(scalar, [&]<class T>(T) {
    if (is_packed) return vectorised([&] { widen_packed<T>(first, count, out); });
    const Column element = elements;
    const Column offset = offsets;
    const size_t bytes = size;
    for (size_t k = 0, end = count; k < end; ++k)
      out[k] = widened_at<T>(data + element[k] * bytes + offset[k]);
  });
  return {out};
}

}  // namespace clpipe::core
