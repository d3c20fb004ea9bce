#pragma once

#include "expr/block_evaluator.hpp"

#include <span>

namespace clpipe::core {

/// Whether a reduction takes its terms strictly in order: one over ranges that depends on what is around it.
/// Any other goes through a Domain.
bool is_sequential(const TypedTree& tree, const Node& reduce);

/// `at k = 3`.
std::string describe_variable(const Reduction::Clause& clause, const std::vector<uint64_t>& locals);

/// The positions that a reduction goes over: the elements of its regions, or the values of its first `for`.
/// They are combined in blocks and chunks whose ends depend on nothing but the positions, so a sum is the
/// same on any number of threads.
class Domain {
 public:
  struct Term {
    uint64_t position = 0;
    size_t lane = 0;

    auto operator<=>(const Term&) const = default;
  };
  struct Outcome {
    Tally tally;
    /// Only for `all`.
    std::optional<Term> first_false;
  };

  /// Evaluates the bounds with `outer`, which also holds the locals from outside.
  Domain(ScalarEvaluator& outer, const Node& reduce);

  Outcome reduce() const;
  /// For a reduction over buffers of scalars: gives `visit` the bits of the terms, in order, a block at a
  /// time.
  void for_each_block(FunctionRef<void(std::span<const uint64_t>)> visit) const;
  uint64_t count() const { return count_; }
  /// Gives the outer evaluator the locals of one term.
  void visit(Term term);
  /// `at i = 7`, or `at k = 3`.
  std::string describe(const ScalarEvaluator& scalar) const;
  /// The first of the reduction's clauses that the positions do not cover.
  size_t next_clause() const { return reduction_.clauses.empty() ? 0 : 1; }

 private:
  struct Partial;

  Partial nothing() const;
  Partial reduce_chunk(Range positions) const;
  void start_block(BlockEvaluator& block, Range positions) const;
  BlockEvaluator::Tallies tally_one_by_one(BlockEvaluator& block, size_t count) const;
  Partial fold(BlockEvaluator& block, const BlockEvaluator::Tallies& tallies, size_t count) const;
  void merge(Partial& into, const Partial& next) const;

  ScalarEvaluator& outer_;
  const Node& node_;
  const Reduction& reduction_;
  const Operation& combine_;
  std::vector<Region> regions_;
  IntegerRange range_;
  uint64_t count_ = 1;
  /// No block crosses a multiple of this, unless it is 0.
  size_t row_ = 0;
};

}  // namespace clpipe::core
