#pragma once

#include "expr/scalar_evaluator.hpp"

namespace clpipe::core {

/// Evaluates a node for a block of elements at once, on one thread, with no allocation once it is warm.
/// A branch runs over the whole block under a mask; operations are safe on any bits, and what goes wrong
/// outside the mask is ignored. Where something goes wrong inside it, or must warn, the block is given up,
/// and the caller does it again with the ScalarEvaluator.
class BlockEvaluator {
 public:
  static constexpr size_t block_size = ElementEvaluator::block_size;

  /// Tallies, one for each element.
  struct Tallies {
    Column bits;
    Column counts;
  };

  explicit BlockEvaluator(Evaluation& evaluation);
  ~BlockEvaluator();
  BlockEvaluator(const BlockEvaluator&) = delete;
  BlockEvaluator& operator=(const BlockEvaluator&) = delete;

  /// Begins a block of at least one element, and takes back every array.
  void start(size_t count);
  /// An array as long as a block.
  uint64_t* take_array();
  Column& local(size_t slot);
  /// Sets the coordinates of a frame from its index.
  void set_coordinates(const Frame& frame);

  /// Each is empty if the block was given up.
  std::optional<Column> try_values(NodeId id, uint64_t* out);
  /// The terms of a reduction from its clause `first` on.
  std::optional<Tallies> try_tallies(const Node& reduce, size_t first);
  /// Gives `scalar` the locals of one element.
  void copy_locals(size_t element, ScalarEvaluator& scalar) const;

 private:
  struct Workspace;
  struct Accumulator;
  /// 1 for the elements that count, of which there is at least one; null for all.
  using Mask = const uint64_t*;

  /// False if the block was given up.
  static bool attempt(FunctionRef<void()> action);
  /// The result is in `out`, or is not an array, or is a local's.
  Column values(NodeId id, Mask mask, uint64_t* out);
  Column operate(const Node& node, Column a, Column b, Mask mask, uint64_t* out);
  Column apply(const Operation& operation, Column a, Column b, Mask mask, uint64_t* out);
  Column choose(const Node& node, Mask mask, uint64_t* out);
  Column branch(const Node& node, bool condition, Mask mask, uint64_t* out);
  Column sequence(const Node& node, Mask mask, uint64_t* out);
  Column load(const Node& node, const Column& elements, const Column& offsets, uint64_t* out);
  Column draw(const Node& node, const Column& a, const Column& b, Mask mask, uint64_t* out);

  // block_reductions.cpp
  Column reduce(const Node& node, Mask mask, uint64_t* out);
  Column reduce_one_by_one(const Node& node, Mask mask, uint64_t* out);
  Tallies tallies(const Node& reduce, size_t first, Mask mask);
  void accumulate(Accumulator& into, size_t clause, Mask mask);
  void accumulate_term(Accumulator& into, Mask mask);
  void accumulate_loop(Accumulator& into, size_t clause, Mask mask);
  void accumulate_uneven(Accumulator& into, size_t clause, const std::array<Column, 3>& bounds, Mask mask);

  /// Thrown to give a block up.
  struct GiveUp {};
  /// Takes back, when it ends, the arrays that were taken during its life.
  class Scratch {
   public:
    explicit Scratch(BlockEvaluator& owner) : taken_(owner.taken_), before_(owner.taken_) {}
    ~Scratch() { taken_ = before_; }

   private:
    size_t& taken_;
    size_t before_;
  };

  /// The workspaces that this thread is not using.
  static std::vector<std::unique_ptr<Workspace>>& spare_workspaces();

  Evaluation& evaluation_;
  const TypedTree& tree_;
  std::unique_ptr<Workspace> workspace_;
  size_t taken_ = 0;
  size_t count_ = 0;
};

/// Rows at least this long are worth a block of their own, in which every coordinate is a progression.
constexpr size_t long_row = 24;

}  // namespace clpipe::core
