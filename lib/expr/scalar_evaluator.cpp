#include "expr/scalar_evaluator.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "data/convert.hpp"
#include "data/nan_payloads.hpp"
#include "expr/messages.hpp"
#include "expr/reduction.hpp"
#include "expr/slicing.hpp"

namespace clpipe::core {

uint64_t ScalarEvaluator::compute(const Node& node) {
  const auto& [first, second, third] = node.operands;
  switch (node.op) {
    case Op::variable: return evaluation.variable(node);
    case Op::poison: return evaluation.poison(node);
    case Op::local: return locals[node.index];
    case Op::once: return evaluation.once(node);
    case Op::reduce:
      return tree.reductions[node.index].gives_position() ? position_of_extreme(node) : reduce(node);
    case Op::length: return evaluation.array(node.index).count;
    case Op::sequence: return sequence(node);
    case Op::choose: return value(value(first) != 0 ? second : third);
    case Op::both: return value(first) != 0 ? value(second) : 0;
    case Op::either: return value(first) != 0 ? 1 : value(second);
    default: break;
  }
  const uint64_t a = value(first);
  const uint64_t b = second == no_node ? 0 : value(second);
  if (node.operation != nullptr) return operate(node, a, b);
  if (node.op == Op::fma) return fused_multiply_add(a, b, value(third));
  return node.op == Op::load ? load(node, a, b) : draw(node, a, b);
}

uint64_t ScalarEvaluator::operate(const Node& node, uint64_t a, uint64_t b) {
  uint64_t result = 0;
  if (!node.operation->one(a, b, result)) fail_operation(tree, node, a, b);
  if (node.warns && drops_remainder(node, a, b)) evaluation.warn(node);
  if (evaluation.judging && is_comparison(node.op) && tree.operand(node, 0).kind == Kind::real &&
      std::isunordered(std::bit_cast<double>(a), std::bit_cast<double>(b))) {
    fail_nan(tree, node, a, b);
  }
  if (hides_poison(node.op) && evaluation.reports_tests() && tree.operand(node, 0).kind == Kind::real &&
      (is_poison_nan(std::bit_cast<double>(a)) || is_poison_nan(std::bit_cast<double>(b)))) {
    evaluation.report_test(node, target_element);
  }
  return result;
}

uint64_t ScalarEvaluator::load(const Node& node, uint64_t element, uint64_t offset) {
  const size_t size = tree.sources[tree.loads[node.index].source].buffer.type.size();
  saw_values = true;
  if (evaluation.reports_load(node.index)) evaluation.report_load(node.index, element, target_element);
  return load_value(node.scalar, evaluation.data(node.index, element) + element * size + offset).bits;
}

uint64_t ScalarEvaluator::draw(const Node& node, uint64_t a, uint64_t b) {
  if (!can_draw(node, a, b)) fail_operation(tree, node, a, b);
  uint64_t result = 0;
  draw_values(node, evaluation.key, &locals[index_slot], locals[place_slot], Column::same(a), Column::same(b),
              1, &result);
  return result;
}

uint64_t ScalarEvaluator::sequence(const Node& node) {
  for (const NodeId piece : tree.sequences[node.index]) locals[carry_slot] = value(piece);
  return locals[carry_slot];
}

uint64_t ScalarEvaluator::reduce(const Node& node) {
  const bool had_seen_values = saw_values;
  const Tally all = is_sequential(tree, node) ? tally(node, 0) : Domain(*this, node).reduce().tally;
  saw_values = had_seen_values || all.count > 0;
  saw_nothing = saw_nothing || all.count == 0;
  return finish_reduction(tree, node, all);
}

/// The first term wins a tie, and a NaN beats any number, as it does in `min` and `max`.
uint64_t ScalarEvaluator::position_of_extreme(const Node& node) {
  const Reduction& reduction = tree.reductions[node.index];
  const Operation& beats =
      operation_for(reduction.reducer == Reducer::argmin ? Op::less : Op::greater, reduction.kind);
  const auto is_nan = [&](uint64_t bits) {
    return reduction.kind == Kind::real && std::isnan(std::bit_cast<double>(bits));
  };
  std::optional<uint64_t> best;
  uint64_t position = 0;
  const auto offer = [&](uint64_t term, uint64_t at) {
    uint64_t wins = 1;
    if (best) beats.one(term, *best, wins);
    if (wins == 0 && (!is_nan(term) || is_nan(*best))) return;
    best = term;
    position = at;
  };
  if (reduction.clauses.empty()) {
    uint64_t at = 0;
    Domain(*this, node).for_each_block([&](std::span<const uint64_t> terms) {
      for (const uint64_t term : terms) offer(term, at++);
    });
  } else {
    for_each_term(reduction, 0, [&] {
      offer(value(reduction.body), locals[reduction.clauses[0].slot]);
      return true;
    });
  }

  const std::string_view name = reduction.reducer == Reducer::argmin ? "argmin" : "argmax";
  if (!best) fail_input(node.where, fmt::format("this {} goes over nothing, so it has no value", name));
  saw_values = true;
  if (!is_nan(*best)) return position;
  if (evaluation.judging) {
    throw MetNan(Fault::input, {Severity::error,
                                node.where,
                                "a NaN was compared",
                                {fmt::format("'{}' meets a NaN at position {}", spelling_at(node.where),
                                             static_cast<int64_t>(position))}});
  }
  if (evaluation.reports_tests() && is_poison_nan(std::bit_cast<double>(*best)))
    evaluation.report_test(node, target_element);
  return position;
}

Region ScalarEvaluator::region(const Slicing& selection) {
  return select(tree, selection, [&](NodeId id) { return value(id); });
}

IntegerRange ScalarEvaluator::range(const Reduction::Clause& clause) {
  std::array<int64_t, 3> given{};
  for (size_t k = 0; k < given.size(); ++k) given[k] = static_cast<int64_t>(value(clause.range[k]));
  return make_range(given[0], given[1], given[2], tree[clause.range[2]].where);
}

bool ScalarEvaluator::for_each_term(const Reduction& reduction, size_t first, FunctionRef<bool()> visit) {
  if (first == reduction.clauses.size()) return visit();
  const Reduction::Clause& clause = reduction.clauses[first];
  if (clause.condition != no_node)
    return value(clause.condition) == 0 || for_each_term(reduction, first + 1, visit);
  const IntegerRange values = range(clause);
  const auto loop = [&] {
    for (uint64_t k = 0; k < values.count; ++k) {
      if (k % ElementEvaluator::block_size == 0) evaluation.check_time_limit();
      locals[clause.slot] = static_cast<uint64_t>(values[k]);
      if (!for_each_term(reduction, first + 1, visit)) return false;
    }
    return true;
  };
  return noting(loop, [&] { return describe_variable(clause, locals); });
}

Tally ScalarEvaluator::tally(const Node& reduce, size_t first) {
  const Reduction& reduction = tree.reductions[reduce.index];
  const Operation& combine = operation_for(reduction.combiner, reduction.kind);
  Tally result{reduction.identity, 0};
  for_each_term(reduction, first, [&] {
    if (!combine.one(result.bits, value(reduction.body), result.bits)) fail_sum_overflow(reduce);
    ++result.count;
    return true;
  });
  return result;
}

uint64_t finish_reduction(const TypedTree& tree, const Node& reduce, Tally tally) {
  const Reducer reducer = tree.reductions[reduce.index].reducer;
  if (reducer == Reducer::all) return tally.bits == tally.count ? 1 : 0;
  if (reducer == Reducer::any) return tally.bits != 0 ? 1 : 0;
  if (reducer == Reducer::sum || reducer == Reducer::count) return tally.bits;
  if (tally.count == 0) {
    const char* name = reducer == Reducer::mean ? "mean" : reducer == Reducer::min ? "min" : "max";
    fail_input(reduce.where, fmt::format("this {} goes over nothing, so it has no value", name));
  }
  if (reducer != Reducer::mean) return tally.bits;
  return Number::of_real(std::bit_cast<double>(tally.bits) / static_cast<double>(tally.count)).bits;
}

uint64_t fused_multiply_add(uint64_t a, uint64_t b, uint64_t c) {
  return std::bit_cast<uint64_t>(
      std::fma(std::bit_cast<double>(a), std::bit_cast<double>(b), std::bit_cast<double>(c)));
}

void fail_sum_overflow(const Node& reduce) {
  fail_input(reduce.where, "this sum overflows a long",
             {"a sum of ulong(...) wraps, and one of double(...) rounds"});
}

}  // namespace clpipe::core
