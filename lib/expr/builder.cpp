#include "expr/builder.hpp"

#include <algorithm>
#include <cmath>

#include "expr/messages.hpp"

namespace clpipe::core {
namespace {

bool is_known_nan(const Node& node) {
  return node.kind == Kind::real && std::isnan(std::bit_cast<double>(node.bits));
}

/// Adds the operands whose lost fraction would show in the node's value.
void add_feeders(const TypedTree& tree, const Node& node, std::vector<NodeId>& feeders) {
  switch (node.op) {
    case Op::choose: {
      const Node& condition = tree.operand(node, 0);
      if (!condition.known || condition.bits != 0) feeders.push_back(node.operands[1]);
      if (!condition.known || condition.bits == 0) feeders.push_back(node.operands[2]);
      return;
    }
    case Op::reduce: feeders.push_back(tree.reductions[node.index].body); return;
    case Op::sequence: feeders.push_back(tree.sequences[node.index].back()); return;
    case Op::cast:
      if (node.implicit) feeders.push_back(node.operands[0]);
      return;
    case Op::local:
    case Op::once:
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::divide:
    case Op::power:
    case Op::minimum:
    case Op::maximum:
    case Op::negate:
    case Op::abs: feeders.insert(feeders.end(), node.operands.begin(), node.operands.end()); return;
    default: return;
  }
}

/// A name keeps its origin in the field that its Op leaves free.
size_t origin_in(const Node& node) {
  if (node.op == Op::constant) return node.index;
  return node.op == Op::variable ? node.bits : Scope::no_origin;
}

}  // namespace

void watch_divisions(TypedTree& tree, NodeId id, Scope& scope) {
  if (tree.division_count == 0) return;
  for (std::vector<NodeId> pending = {id}; !pending.empty();) {
    const NodeId next = pending.back();
    pending.pop_back();
    if (next == no_node || tree[next].kind == Kind::real || tree[next].kind == Kind::boolean) continue;
    Node& node = tree.nodes[next];
    add_feeders(tree, node, pending);
    if (const size_t origin = origin_in(node); origin != Scope::no_origin) scope.use_as_real(origin);
    if (node.op != Op::divide) continue;
    node.warns = true;
    if (node.known && drops_remainder(node, tree.operand(node, 0).bits, tree.operand(node, 1).bits)) {
      warn_of_remainder(scope, node);
    }
  }
}

NodeId Builder::add(Node node) {
  for (const NodeId operand : node.operands) {
    if (operand == no_node) continue;
    node.level = std::min(node.level, tree_[operand].level);
    node.height = std::max(node.height, tree_[operand].height + 1);
  }
  fold(node);
  if (node.known) node.level = no_level;
  for (NodeId& operand : node.operands) {
    if (operand != no_node && !node.is_closed()) operand = hoisted(operand);
  }
  if (tree_.nodes.empty()) tree_.nodes.reserve(8);
  tree_.nodes.push_back(std::move(node));
  return static_cast<NodeId>(tree_.nodes.size() - 1);
}

void Builder::fold(Node& node) const {
  if (node.operands[0] == no_node || !tree_.operand(node, 0).known) return;
  const Node& a = tree_.operand(node, 0);
  const Node& b = node.operands[1] == no_node ? a : tree_.operand(node, 1);
  const Node* picked = nullptr;
  if (node.op == Op::choose) picked = a.bits != 0 ? &b : &tree_.operand(node, 2);
  if (node.op == Op::both) picked = a.bits != 0 ? &b : &a;
  if (node.op == Op::either) picked = a.bits != 0 ? &a : &b;
  if (picked != nullptr) {
    node.known = picked->known;
    node.bits = picked->bits;
  } else if (node.operation != nullptr && b.known) {
    // A check must still find that it compares a NaN.
    if (is_comparison(node.op) && (is_known_nan(a) || is_known_nan(b))) return;
    node.known = node.operation->one(a.bits, b.bits, node.bits);
  }
}

NodeId Builder::hoisted(NodeId id) {
  const Node& node = tree_[id];
  if (node.known || !node.is_closed() || node.op == Op::once) return id;
  return add({.op = Op::once,
              .kind = node.kind,
              .implicit = true,
              .operands = {id, no_node, no_node},
              .index = tree_.once_count++,
              .where = node.where});
}

NodeId Builder::constant(Number value, const Location& where) {
  return add({.kind = value.kind, .known = true, .bits = value.bits, .where = where});
}

NodeId Builder::literal(Number value, const Location& where) {
  return unspelled_step(constant(value, where));
}

NodeId Builder::unspelled_step(NodeId id) {
  tree_.nodes[id].implicit = true;
  return id;
}

NodeId Builder::local(size_t slot, Level level, const Location& where) {
  tree_.slot_count = std::max({tree_.slot_count, slot + 1, first_free_slot});
  return add({.op = Op::local, .level = level, .index = slot, .where = where});
}

NodeId Builder::apply(Op op, Kind result, NodeId a, NodeId b, const Location& where) {
  const bool divides = op == Op::divide && result != Kind::real;
  return add({.op = op,
              .kind = result,
              .operands = {a, b, no_node},
              .index = divides ? tree_.division_count++ : 0,
              .operation = &operation_for(op, tree_[a].kind),
              .where = where});
}

NodeId Builder::arithmetic(Op op, NodeId a, NodeId b, const Location& where) {
  const bool on_booleans = tree_[a].kind == Kind::boolean && tree_[b].kind == Kind::boolean;
  const bool keeps_booleans = on_booleans && op >= Op::bit_and && op <= Op::bit_xor;
  const Kind kind = common_kind(tree_[a].kind, tree_[b].kind);
  a = convert(a, kind);
  b = convert(b, kind);
  return apply(op, is_comparison(op) || keeps_booleans ? Kind::boolean : kind, a, b, where);
}

NodeId Builder::cast(Op op, Scalar scalar, NodeId value, const Location& where) {
  if (op == Op::cast && is_real(scalar)) watch_divisions(tree_, value, scope_);
  return add({.op = op,
              .kind = kind_of(scalar),
              .scalar = scalar,
              .operands = {value, no_node, no_node},
              .operation = &operation_for(op, tree_[value].kind, scalar),
              .where = where});
}

NodeId Builder::choose(NodeId condition, NodeId if_true, NodeId if_false, const Location& where) {
  const Kind kind = std::max(tree_[if_true].kind, tree_[if_false].kind);
  return add({.op = Op::choose,
              .kind = kind,
              .operands = {truth(condition), convert(if_true, kind), convert(if_false, kind)},
              .where = where});
}

NodeId Builder::offset(NodeId base, NodeId value, size_t factor) {
  const Location where = tree_[value].where;
  const auto wrapping = [&](Op op, NodeId a, NodeId b) {
    return add({.op = op,
                .kind = Kind::unsigned_integer,
                .implicit = true,
                .operands = {a, b, no_node},
                .operation = &operation_for(op, Kind::unsigned_integer),
                .where = where});
  };
  if (factor != 1) value = wrapping(Op::multiply, value, literal(Number::of_ulong(factor), where));
  return base == no_node ? value : wrapping(Op::add, base, value);
}

NodeId Builder::convert(NodeId id, Kind kind) {
  if (kind <= Kind::integer || tree_[id].kind == kind) return id;
  return unspelled_step(
      cast(Op::cast, kind == Kind::real ? Scalar::f64 : Scalar::u64, id, Location(tree_[id].where)));
}

NodeId Builder::truth(NodeId id) {
  if (tree_[id].kind == Kind::boolean) return id;
  const Location where = tree_[id].where;
  return unspelled_step(apply(Op::not_equal, Kind::boolean, id, literal({tree_[id].kind, 0}, where), where));
}

NodeId Builder::whole(NodeId id) {
  if (tree_[id].kind <= Kind::integer) return id;
  return unspelled_step(apply(Op::whole, Kind::integer, id, no_node, Location(tree_[id].where)));
}

NodeId Builder::Chain::carry(NodeId so_far) {
  constexpr uint32_t tallest_piece = 64;
  TypedTree& tree = builder_.tree_;
  if (tree[so_far].height < tallest_piece) return so_far;
  pieces_.push_back(so_far);
  const NodeId id = builder_.local(carry_slot, carry_level, Location(tree[so_far].where));
  Node& carried = tree.nodes[id];
  const Node& piece = tree[so_far];
  carried.kind = piece.kind;
  carried.known = piece.known;
  carried.bits = piece.bits;
  carried.level = piece.known ? no_level : std::min(piece.level, carry_level);
  // Only watch_divisions follows this link.
  carried.operands[0] = so_far;
  return id;
}

NodeId Builder::Chain::finish(NodeId last) {
  if (pieces_.empty()) return last;
  TypedTree& tree = builder_.tree_;
  pieces_.push_back(last);
  Node sequence{.op = Op::sequence,
                .kind = tree[last].kind,
                .known = tree[last].known,
                .level = tree[last].level == carry_level ? no_level : tree[last].level,
                .bits = tree[last].bits,
                .index = tree.sequences.size(),
                .where = tree[last].where};
  for (const NodeId piece : pieces_) sequence.height = std::max(sequence.height, tree[piece].height + 1);
  for (NodeId& piece : pieces_) piece = sequence.is_closed() ? piece : builder_.hoisted(piece);
  tree.sequences.push_back(std::move(pieces_));
  return builder_.add(std::move(sequence));
}

}  // namespace clpipe::core
