#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "expr/block_evaluator.hpp"
#include "expr/columns.hpp"
#include "expr/slicing.hpp"

namespace clpipe::core {

/// One running tally for each element. They all take their terms in step, each in its own order.
struct BlockEvaluator::Accumulator {
  const Reduction& reduction;
  const Operation& combine;
  uint64_t* bits;
  uint64_t* spare;
  /// The terms that were taken under a mask, once there has been one.
  uint64_t* counts;
  bool has_counts = false;
  /// The terms that every element took.
  uint64_t common_count = 0;
};

std::optional<BlockEvaluator::Tallies> BlockEvaluator::try_tallies(const Node& reduce, size_t first) {
  const Reduction& reduction = tree_.reductions[reduce.index];
  if (first == reduction.clauses.size()) {
    const std::optional<Column> terms = try_values(reduction.body, take_array());
    return terms ? std::optional(Tallies{*terms, Column::same(1)}) : std::nullopt;
  }
  Tallies result;
  return attempt([&] { result = tallies(reduce, first, nullptr); }) ? std::optional(result) : std::nullopt;
}

Column BlockEvaluator::reduce(const Node& node, Mask mask, uint64_t* out) {
  const Reduction& reduction = tree_.reductions[node.index];
  const bool same_for_all =
      std::ranges::all_of(reduction.free_slots, [&](size_t slot) { return local(slot).is_same(); });
  if (reduction.clauses.empty() || same_for_all || reduction.gives_position())
    return reduce_one_by_one(node, mask, out);
  const Tallies all = tallies(node, 0, mask);
  for (size_t k = 0; k < count_; ++k) {
    out[k] =
        mask == nullptr || mask[k] != 0 ? finish_reduction(tree_, node, {all.bits[k], all.counts[k]}) : 0;
  }
  return {out};
}

Column BlockEvaluator::reduce_one_by_one(const Node& node, Mask mask, uint64_t* out) {
  const std::vector<size_t>& slots = tree_.reductions[node.index].free_slots;
  ScalarEvaluator scalar(evaluation_);
  std::optional<uint64_t> last;
  for (size_t k = 0; k < count_; ++k) {
    out[k] = 0;
    if (mask != nullptr && mask[k] == 0) continue;
    // Neighbours often share the reduction, as the elements of a row share its sum.
    for (const size_t slot : slots) {
      if (std::exchange(scalar.locals[slot], local(slot)[k]) != local(slot)[k]) last.reset();
    }
    if (!last) last = scalar.value(static_cast<NodeId>(&node - tree_.nodes.data()));
    out[k] = *last;
  }
  return {out};
}

BlockEvaluator::Tallies BlockEvaluator::tallies(const Node& reduce, size_t first, Mask mask) {
  const Reduction& reduction = tree_.reductions[reduce.index];
  Accumulator into{reduction, operation_for(reduction.combiner, reduction.kind), take_array(), take_array(),
                   take_array()};
  std::fill_n(into.bits, count_, reduction.identity);
  accumulate(into, first, mask);
  if (!into.has_counts) return {{into.bits}, Column::same(into.common_count)};
  for (size_t k = 0; k < count_; ++k) into.counts[k] += into.common_count;
  return {{into.bits}, {into.counts}};
}

void BlockEvaluator::accumulate(Accumulator& into, size_t clause, Mask mask) {
  const Scratch scratch(*this);
  if (clause == into.reduction.clauses.size()) return accumulate_term(into, mask);
  const NodeId condition = into.reduction.clauses[clause].condition;
  if (condition == no_node) return accumulate_loop(into, clause, mask);
  uint64_t* const room = take_array();
  const Column passes = values(condition, mask, room);
  if (passes.is_same()) {
    if (passes.first != 0) accumulate(into, clause + 1, mask);
    return;
  }
  uint64_t* const kept = take_array();
  const size_t count = narrow_mask(mask, as_array(passes, count_, room), true, count_, kept);
  if (count > 0) accumulate(into, clause + 1, count == count_ ? nullptr : kept);
}

void BlockEvaluator::accumulate_term(Accumulator& into, Mask mask) {
  apply(into.combine, {into.bits}, values(into.reduction.body, mask, take_array()), mask, into.spare);
  if (mask == nullptr) {
    std::swap(into.bits, into.spare);
    ++into.common_count;
    return;
  }
  blend(mask, into.spare, count_, into.bits);
  if (!std::exchange(into.has_counts, true)) std::fill_n(into.counts, count_, 0);
  std::transform(mask, mask + count_, into.counts, into.counts, std::plus<>());
}

void BlockEvaluator::accumulate_loop(Accumulator& into, size_t clause, Mask mask) {
  const Reduction::Clause& loop = into.reduction.clauses[clause];
  std::array<Column, 3> bounds;
  for (size_t k = 0; k < bounds.size(); ++k) bounds[k] = values(loop.range[k], mask, take_array());
  if (!std::ranges::all_of(bounds, &Column::is_same)) return accumulate_uneven(into, clause, bounds, mask);
  const IntegerRange range =
      make_range(static_cast<int64_t>(bounds[0].first), static_cast<int64_t>(bounds[1].first),
                 static_cast<int64_t>(bounds[2].first), tree_[loop.range[2]].where);
  for (uint64_t k = 0; k < range.count; ++k) {
    if (k % block_size == 0) evaluation_.check_time_limit();
    local(loop.slot) = Column::same(static_cast<uint64_t>(range[k]));
    accumulate(into, clause + 1, mask);
  }
}

void BlockEvaluator::accumulate_uneven(Accumulator& into, size_t clause, const std::array<Column, 3>& bounds,
                                       Mask mask) {
  const Reduction::Clause& loop = into.reduction.clauses[clause];
  const auto& [start, stop, step] = bounds;
  uint64_t* const lengths = take_array();
  double total = 0;
  for (size_t k = 0; k < count_; ++k) {
    const auto bound = [&](const Column& column) { return static_cast<int64_t>(column[k]); };
    const bool counts = mask == nullptr || mask[k] != 0;
    lengths[k] =
        counts ? make_range(bound(start), bound(stop), bound(step), tree_[loop.range[2]].where).count : 0;
    total += static_cast<double>(lengths[k]);
  }
  const auto [shortest, longest] = std::ranges::minmax(std::span(lengths, count_));
  // Where a few ranges are far longer than the rest, nearly all of the work would be masked off.
  constexpr double most_waste = 24;
  if (static_cast<double>(longest) * static_cast<double>(count_) > most_waste * total + 4096) throw GiveUp();

  const Operation& less = operation_for(Op::less, Kind::unsigned_integer);
  uint64_t* const running = take_array();
  uint64_t* const variable = take_array();
  for (uint64_t pass = 0; pass < longest; ++pass) {
    if (pass % block_size == 0) evaluation_.check_time_limit();
    if (pass >= shortest) less.many(Column::same(pass), {lengths}, count_, running);
    if (start.is_same() && step.is_same()) {
      local(loop.slot) = Column::same(start.first + pass * step.first);
    } else {
      for (size_t k = 0; k < count_; ++k) variable[k] = start[k] + pass * step[k];
      local(loop.slot) = {variable};
    }
    accumulate(into, clause + 1, pass >= shortest ? running : nullptr);
  }
}

}  // namespace clpipe::core
