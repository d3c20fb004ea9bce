#include "expr/computed_arrays.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "data/convert.hpp"
#include "data/nan_payloads.hpp"
#include "expr/messages.hpp"
#include "expr/reduction.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <numeric>
#include <span>

namespace clpipe::core {
namespace {

/// A stable radix sort, a byte at a time, by an unsigned `key` of each item.
template <class Item, class Key>
void radix_sort(std::vector<Item>& items, const Key& key) {
  std::vector<Item> spare(items.size());
  for (size_t shift = 0; shift < 8 * sizeof(key(Item())); shift += 8) {
    const auto digit = [&](const Item& item) { return static_cast<uint8_t>(key(item) >> shift); };
    std::array<size_t, 256> starts{};
    for (const Item& item : items) ++starts[digit(item)];
    if (std::ranges::find(starts, items.size()) != starts.end()) continue;
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), size_t{0});
    for (const Item& item : items) spare[starts[digit(item)]++] = item;
    items.swap(spare);
  }
}

/// Unsigned bits that are ordered as the values are, with -0 before 0 and NaNs last.
template <class Bits>
Bits sort_key(Bits value, Scalar scalar) {
  constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
  if (!is_real(scalar)) return is_unsigned(scalar) ? value : value ^ sign;
  constexpr int fraction_bits = sizeof(Bits) == 8 ? 52 : sizeof(Bits) == 4 ? 23 : 10;
  constexpr auto infinity = static_cast<Bits>((sign - 1) >> fraction_bits << fraction_bits);
  const bool is_nan = (value & (sign - 1)) > infinity;
  return static_cast<Bits>(is_nan ? ~Bits{0} : (value & sign) != 0 ? ~value : value | sign);
}

template <class Item>
Evaluation::Array array_of(std::vector<Item> items) {
  const auto kept = std::make_shared<const std::vector<Item>>(std::move(items));
  return {{reinterpret_cast<const std::byte*>(kept->data()), kept}, kept->size()};
}

template <class Bits>
Evaluation::Array sorted_terms(const Domain& terms, Kind kind, Scalar scalar) {
  std::vector<Bits> values(terms.count());
  Bits* next = values.data();
  terms.for_each_block([&](std::span<const uint64_t> block) {
    store_values(kind, block.data(), block.size(), scalar, reinterpret_cast<std::byte*>(next), sizeof(Bits));
    next += block.size();
  });
  radix_sort(values, [scalar](Bits value) { return sort_key(value, scalar); });
  return array_of(std::move(values));
}

std::vector<uint64_t> sorting_order(const Domain& terms, const Node& node, Evaluation& evaluation) {
  const Kind kind = node.kind;
  using Keyed = std::pair<uint64_t, uint64_t>;
  std::vector<Keyed> items;
  items.reserve(terms.count());
  terms.for_each_block([&](std::span<const uint64_t> block) {
    for (const uint64_t bits : block) {
      if (kind == Kind::real && is_poison_nan(std::bit_cast<double>(bits)) && evaluation.reports_tests())
        evaluation.report_test(node, std::nullopt);
      // The two zeroes are a tie.
      const uint64_t key = kind == Kind::real
                               ? sort_key(bits << 1 == 0 ? 0 : bits, Scalar::f64)
                               : sort_key(bits, kind == Kind::integer ? Scalar::i64 : Scalar::u64);
      items.emplace_back(key, items.size());
    }
  });
  radix_sort(items, [](const Keyed& item) { return item.first; });
  std::vector<uint64_t> order(items.size());
  std::ranges::transform(items, order.begin(), &Keyed::second);
  return order;
}

std::vector<uint64_t> running_sums(const Domain& terms, const Node& node) {
  const Operation& add = operation_for(Op::add, node.kind);
  std::vector<uint64_t> sums(terms.count());
  uint64_t* next = sums.data();
  uint64_t sum = 0;
  terms.for_each_block([&](std::span<const uint64_t> block) {
    for (const uint64_t term : block) {
      if (!add.one(sum, term, sum)) fail_sum_overflow(node);
      *next++ = sum;
    }
  });
  return sums;
}

std::vector<uint64_t> bin_counts(const Domain& terms, const Node& node, size_t bins) {
  std::vector<uint64_t> counts(bins);
  size_t position = 0;
  terms.for_each_block([&](std::span<const uint64_t> block) {
    for (const uint64_t bin : block) {
      if (bin >= bins) {
        fail_input(node.where, fmt::format("the value at position {} is {}, but the {} count from 0",
                                           position, static_cast<int64_t>(bin), counted(bins, "bin")));
      }
      ++counts[bin];
      ++position;
    }
  });
  return counts;
}

}  // namespace

Evaluation::Array compute_array(const Source& source, Evaluation& evaluation) {
  using enum ComputedArray::Function;
  const ComputedArray& array = *source.computed;
  const Node& node = evaluation.tree[array.terms];
  ScalarEvaluator bounds(evaluation);
  const Domain terms(bounds, node);
  if (array.function == bincount) return array_of(bin_counts(terms, node, source.buffer.shape.count()));
  if (terms.count() > array.longest) {
    fail_input(node.where, fmt::format("this has {}, but '{}' has {}", counted(terms.count(), "element"),
                                       evaluation.tree.space->name, array.longest));
  }
  if (array.function == cumsum) return array_of(running_sums(terms, node));
  if (array.function == argsort) return array_of(sorting_order(terms, node, evaluation));
  const Scalar scalar = source.buffer.type.scalar();
  return visit_scalar(scalar, [&]<class T>(T) { return sorted_terms<BitsOf<T>>(terms, node.kind, scalar); });
}

}  // namespace clpipe::core
