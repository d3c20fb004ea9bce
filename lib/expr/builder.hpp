#pragma once

#include <algorithm>
#include <vector>

#include "expr/typed_tree.hpp"

namespace clpipe::core {

/// The kind that C's conversions give two operands.
constexpr Kind common_kind(Kind a, Kind b) { return std::max({a, b, Kind::integer}); }

/// Adds nodes to a tree. It folds what is constant, and sets apart what need be evaluated only once.
/// A reference to a node is good only until the next one is added.
class Builder {
 public:
  Builder(TypedTree& tree, Scope& scope) : tree_(tree), scope_(scope) {}

  NodeId add(Node node);
  NodeId constant(Number value, const Location& where);
  NodeId literal(Number value, const Location& where);
  NodeId local(size_t slot, Level level, const Location& where);
  /// An Op with an Operation, on operands as they are.
  NodeId apply(Op op, Kind result, NodeId a, NodeId b, const Location& where);
  /// The same, after C's conversions.
  NodeId arithmetic(Op op, NodeId a, NodeId b, const Location& where);
  NodeId cast(Op op, Scalar scalar, NodeId value, const Location& where);
  NodeId choose(NodeId condition, NodeId if_true, NodeId if_false, const Location& where);
  /// `base + value * factor`, on indices that are known to be in range. `base` may be `no_node`.
  NodeId offset(NodeId base, NodeId value, size_t factor);

  NodeId convert(NodeId id, Kind kind);
  /// Whether it is not zero.
  NodeId truth(NodeId id);
  /// As a `long`, which it must fit.
  NodeId whole(NodeId id);
  /// For a node that will be evaluated many times.
  NodeId hoisted(NodeId id);

  /// Joins a long run of operations from the left, and cuts it into a sequence where it grows tall.
  class Chain {
   public:
    explicit Chain(Builder& builder) : builder_(builder) {}

    /// The left operand of the next operation.
    NodeId carry(NodeId so_far);
    NodeId finish(NodeId last);

   private:
    Builder& builder_;
    std::vector<NodeId> pieces_;
  };

 private:
  NodeId unspelled_step(NodeId id);
  void fold(Node& node) const;

  TypedTree& tree_;
  Scope& scope_;
};

/// Call this where the integer node `id` is used as a real. Each integer division that its value comes from
/// then warns if it drops a remainder.
void watch_divisions(TypedTree& tree, NodeId id, Scope& scope);

}  // namespace clpipe::core
