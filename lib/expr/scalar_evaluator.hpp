#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/function_ref.hpp"
#include "expr/evaluation.hpp"

namespace clpipe::core {

/// Some of a reduction's terms, combined.
struct Tally {
  uint64_t bits = 0;
  uint64_t count = 0;
};

/// Evaluates one value at a time, on one thread. It defines every value and makes every error; the
/// BlockEvaluator is a faster way to the same values.
class ScalarEvaluator {
 public:
  explicit ScalarEvaluator(Evaluation& shared)
      : evaluation(shared), tree(shared.tree), locals(tree.slot_count) {}

  Evaluation& evaluation;
  const TypedTree& tree;
  std::vector<uint64_t> locals;
  /// Whether it has read memory or reduced some terms, and whether it has reduced none.
  bool saw_values = false;
  bool saw_nothing = false;
  /// The one element of an element formula that its values go to, if that is known.
  std::optional<size_t> target_element;

  uint64_t value(NodeId id) { return tree[id].known ? tree[id].bits : compute(tree[id]); }
  Region region(const Slicing& selection);
  IntegerRange range(const Reduction::Clause& clause);

  /// Sets the locals for each term in turn, from the reduction's clause `first` on, until `visit` gives
  /// false. Says whether it got to the end.
  bool for_each_term(const Reduction& reduction, size_t first, FunctionRef<bool()> visit);
  /// Combines those terms in that order.
  Tally tally(const Node& reduce, size_t first);

 private:
  uint64_t compute(const Node& node);
  uint64_t operate(const Node& node, uint64_t a, uint64_t b);
  uint64_t load(const Node& node, uint64_t element, uint64_t offset);
  uint64_t draw(const Node& node, uint64_t a, uint64_t b);
  uint64_t reduce(const Node& node);
  uint64_t position_of_extreme(const Node& node);
  uint64_t sequence(const Node& node);
};

/// A reduction's value, from all of its terms. Those of nothing that have none are errors.
uint64_t finish_reduction(const TypedTree& tree, const Node& reduce, Tally tally);
[[noreturn]] void fail_sum_overflow(const Node& reduce);
/// `a * b + c` with one rounding, on the bits of reals.
uint64_t fused_multiply_add(uint64_t a, uint64_t b, uint64_t c);

}  // namespace clpipe::core
