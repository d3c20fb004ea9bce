#include "expr/constant_errors.hpp"

#include "expr/checker.hpp"
#include "expr/messages.hpp"

namespace clpipe::core {
namespace {

void foresee_in(const TypedTree& tree, NodeId id) {
  if (id == no_node || tree[id].known) return;
  const Node& node = tree[id];
  switch (node.op) {
    case Op::local:
    case Op::reduce: return;
    case Op::sequence:
      for (const NodeId piece : tree.sequences[node.index]) foresee_in(tree, piece);
      return;
    case Op::choose:
    case Op::both:
    case Op::either: foresee_in(tree, node.operands[0]); return;
    default: break;
  }
  for (const NodeId operand : node.operands) foresee_in(tree, operand);
  if (node.operation == nullptr) return;
  const Node& a = tree.operand(node, 0);
  const Node& b = node.operands[1] == no_node ? a : tree.operand(node, 1);
  uint64_t unused = 0;
  if (a.known && b.known && !node.operation->one(a.bits, b.bits, unused))
    fail_operation(tree, node, a.bits, b.bits);
}

}  // namespace

void report_constant_errors(const Expression& expression, Scope& scope) {
  TypedTree tree;
  Checker(tree, scope).compile(expression);
  foresee_in(tree, tree.root);
}

}  // namespace clpipe::core
