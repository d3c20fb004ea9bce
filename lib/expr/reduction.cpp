#include "expr/reduction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/checked.hpp"
#include "base/parallel.hpp"
#include "expr/columns.hpp"
#include "expr/messages.hpp"
#include "expr/slicing.hpp"

namespace clpipe::core {

bool is_sequential(const TypedTree& tree, const Node& reduce) {
  return !reduce.is_closed() && !tree.reductions[reduce.index].clauses.empty();
}

std::string describe_variable(const Reduction::Clause& clause, const std::vector<uint64_t>& locals) {
  return fmt::format("at {} = {}", clause.variable, static_cast<int64_t>(locals[clause.slot]));
}

struct Domain::Partial {
  Outcome outcome;
  /// A sum of longs is `outcome.tally.bits` plus this many times 2^64, so only the final sum can overflow.
  int64_t wraps = 0;
};

Domain::Domain(ScalarEvaluator& outer, const Node& reduce)
    : outer_(outer),
      node_(reduce),
      reduction_(outer.tree.reductions[reduce.index]),
      combine_(operation_for(reduction_.combiner, reduction_.kind)) {
  if (!reduction_.clauses.empty()) {
    range_ = outer.range(reduction_.clauses[0]);
    count_ = range_.count;
  }
  for (const Reduction::Operand& operand : reduction_.operands) {
    const Region& region = regions_.emplace_back(outer.region(operand.selection));
    check_same_count(reduction_.operands[0].selection, regions_[0], operand.selection, region);
    count_ = region.count();
    if (reduce.is_closed()) outer.evaluation.narrow(operand.load, region.span());
    const size_t row = region.shape.rank > 1 ? region.shape[region.shape.rank - 1] : 0;
    if (row_ == 0 && row >= long_row && (reduction_.frame.axes != 0 || !region.is_contiguous())) row_ = row;
  }
}

Domain::Partial Domain::nothing() const { return {{{reduction_.identity, 0}}}; }

Domain::Outcome Domain::reduce() const {
  // Each position of a reduction with further loops is much work, and there may be few of them.
  const uint64_t chunk = reduction_.clauses.size() > 1 ? 256 : 64 * BlockEvaluator::block_size;
  constexpr uint64_t chunks_at_once = 8192;
  if (count_ > 0 && node_.is_closed() && next_clause() == reduction_.clauses.size()) {
    outer_.evaluation.prepare(reduction_.body);
  }
  Partial total = count_ > 0 && count_ <= chunk ? reduce_chunk({0, count_}) : nothing();
  const uint64_t chunks = count_ <= chunk ? 0 : ceil_div(count_, chunk);
  for (uint64_t done = 0; done < chunks; done += chunks_at_once) {
    std::vector<Partial> partials(std::min(chunks_at_once, chunks - done));
    parallel_for(partials.size(), [&](size_t k) {
      const uint64_t begin = (done + k) * chunk;
      partials[k] = reduce_chunk({begin, begin + std::min(chunk, count_ - begin)});
    });
    for (const Partial& partial : partials) merge(total, partial);
  }
  if (total.wraps != 0) fail_sum_overflow(node_);
  return total.outcome;
}

Domain::Partial Domain::reduce_chunk(Range positions) const {
  BlockEvaluator block(outer_.evaluation);
  for (const size_t slot : reduction_.free_slots) block.local(slot) = Column::same(outer_.locals[slot]);
  Partial total = nothing();
  for (size_t at = positions.begin; at < positions.end;) {
    const size_t count =
        std::min({BlockEvaluator::block_size, positions.end - at, row_ == 0 ? count_ : row_ - at % row_});
    for (size_t lane = 0; lane < reduction_.frame.lanes; ++lane) {
      start_block(block, {at, at + count});
      if (reduction_.clauses.empty()) block.local(reduction_.frame.base + lane_slot) = Column::same(lane);
      const auto quick = block.try_tallies(node_, next_clause());
      Partial part = fold(block, quick ? *quick : tally_one_by_one(block, count), count);
      if (auto& term = part.outcome.first_false) term = Term{at + term->position, lane};
      merge(total, part);
    }
    at += count;
  }
  return total;
}

void Domain::for_each_block(FunctionRef<void(std::span<const uint64_t>)> visit) const {
  BlockEvaluator block(outer_.evaluation);
  for (const size_t slot : reduction_.free_slots) block.local(slot) = Column::same(outer_.locals[slot]);
  for (size_t at = 0; at < count_; at += BlockEvaluator::block_size) {
    const size_t count = std::min(BlockEvaluator::block_size, count_ - at);
    start_block(block, {at, at + count});
    const auto quick = block.try_tallies(node_, 0);
    visit(
        {as_array((quick ? *quick : tally_one_by_one(block, count)).bits, count, block.take_array()), count});
  }
}

void Domain::start_block(BlockEvaluator& block, Range positions) const {
  block.start(positions.size());
  if (!reduction_.clauses.empty()) {
    block.local(reduction_.clauses[0].slot) = {nullptr, static_cast<uint64_t>(range_[positions.begin]),
                                               static_cast<uint64_t>(range_.step)};
  }
  for (size_t k = 0; k < regions_.size(); ++k) {
    Column& indices = block.local(reduction_.operands[k].slot);
    uint64_t* array = nullptr;
    regions_[k].for_each_run(positions, positions.size(), [&](Run run, size_t at) {
      indices = {nullptr, run.first, run.stride};
      if (run.count == positions.size()) return;
      if (array == nullptr) array = block.take_array();
      copy_column(indices, run.count, array + (at - positions.begin));
      indices = {array};
    });
  }
  block.set_coordinates(reduction_.frame);
}

BlockEvaluator::Tallies Domain::tally_one_by_one(BlockEvaluator& block, size_t count) const {
  ScalarEvaluator scalar(outer_.evaluation);
  uint64_t* const bits = block.take_array();
  uint64_t* const counts = block.take_array();
  for (size_t k = 0; k < count; ++k) {
    block.copy_locals(k, scalar);
    const Tally tally =
        noting([&] { return scalar.tally(node_, next_clause()); }, [&] { return describe(scalar); });
    bits[k] = tally.bits;
    counts[k] = tally.count;
  }
  return {{bits}, {counts}};
}

Domain::Partial Domain::fold(BlockEvaluator& block, const BlockEvaluator::Tallies& tallies,
                             size_t count) const {
  constexpr size_t few = 16;
  const uint64_t* values = as_array(tallies.bits, count, block.take_array());
  // Halves are laid over each other until few values are left: that is vector code, and accurate.
  std::array arrays = {block.take_array(), block.take_array()};
  size_t left = count;
  while (left > few && combine_.many({values}, {values + left / 2}, left / 2, arrays[0])) {
    if (left % 2 != 0) arrays[0][left / 2] = values[left - 1];
    left -= left / 2;
    values = arrays[0];
    std::swap(arrays[0], arrays[1]);
  }
  Partial result = nothing();
  for (size_t k = 0; k < left; ++k) merge(result, {{{values[k], 0}}});

  const Column& counts = tallies.counts;
  Tally& tally = result.outcome.tally;
  tally.count = counts.is_same() ? counts.first * count
                                 : std::accumulate(counts.values, counts.values + count, uint64_t{0});
  if (reduction_.reducer == Reducer::all && tally.bits != tally.count) {
    size_t first = 0;
    while (tallies.bits[first] == counts[first]) ++first;
    result.outcome.first_false = Term{first, 0};
  }
  return result;
}

void Domain::merge(Partial& into, const Partial& next) const {
  Outcome& outcome = into.outcome;
  const Outcome& other = next.outcome;
  into.wraps += next.wraps;
  if (!combine_.one(outcome.tally.bits, other.tally.bits, outcome.tally.bits)) {
    into.wraps += static_cast<int64_t>(other.tally.bits) < 0 ? -1 : 1;
  }
  outcome.tally.count += other.tally.count;
  if (other.first_false && (!outcome.first_false || *other.first_false < *outcome.first_false)) {
    outcome.first_false = other.first_false;
  }
}

void Domain::visit(Term term) {
  BlockEvaluator block(outer_.evaluation);
  for (size_t slot = 0; slot < outer_.locals.size(); ++slot)
    block.local(slot) = Column::same(outer_.locals[slot]);
  start_block(block, {term.position, term.position + 1});
  if (reduction_.clauses.empty()) block.local(reduction_.frame.base + lane_slot) = Column::same(term.lane);
  block.copy_locals(0, outer_);
}

std::string Domain::describe(const ScalarEvaluator& scalar) const {
  if (!reduction_.clauses.empty()) return describe_variable(reduction_.clauses[0], scalar.locals);
  const uint64_t* frame = &scalar.locals[reduction_.frame.base];
  if (regions_.empty()) return fmt::format("at lane {}", frame[lane_slot]);
  return describe_position(reduction_.frame, frame[index_slot], frame[lane_slot]);
}

}  // namespace clpipe::core
