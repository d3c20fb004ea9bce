#include "expr/block_evaluator.hpp"

#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/diagnostic.hpp"
#include "expr/columns.hpp"

namespace clpipe::core {

struct BlockEvaluator::Workspace {
  struct alignas(64) Array {
    /// The padding keeps arrays from lying a whole number of pages apart, where they would share cache sets.
    std::array<uint64_t, block_size + 24> values;
  };

  std::vector<std::unique_ptr<Array>> arrays;
  std::vector<Column> locals;
};

std::vector<std::unique_ptr<BlockEvaluator::Workspace>>& BlockEvaluator::spare_workspaces() {
  thread_local std::vector<std::unique_ptr<Workspace>> spare;
  return spare;
}

BlockEvaluator::BlockEvaluator(Evaluation& evaluation) : evaluation_(evaluation), tree_(evaluation.tree) {
  auto& spare = spare_workspaces();
  if (spare.empty()) spare.push_back(std::make_unique<Workspace>());
  workspace_ = std::move(spare.back());
  spare.pop_back();
  workspace_->locals.assign(tree_.slot_count, Column{});
}

BlockEvaluator::~BlockEvaluator() { spare_workspaces().push_back(std::move(workspace_)); }

void BlockEvaluator::start(size_t count) {
  evaluation_.check_time_limit();
  count_ = count;
  taken_ = 0;
}

uint64_t* BlockEvaluator::take_array() {
  auto& arrays = workspace_->arrays;
  if (taken_ == arrays.size()) arrays.push_back(std::make_unique<Workspace::Array>());
  return arrays[taken_++]->values.data();
}

Column& BlockEvaluator::local(size_t slot) { return workspace_->locals[slot]; }

void BlockEvaluator::set_coordinates(const Frame& frame) {
  for (size_t axis = 0; frame.axes >> axis != 0; ++axis) {
    if ((frame.axes >> axis & 1) == 0) continue;
    local(frame.base + coordinate_slots + axis) = coordinate_column(
        local(frame.base + index_slot), frame.shape.stride(axis), frame.shape[axis], count_, take_array());
  }
}

void BlockEvaluator::copy_locals(size_t element, ScalarEvaluator& scalar) const {
  for (size_t slot = 0; slot < tree_.slot_count; ++slot)
    scalar.locals[slot] = workspace_->locals[slot][element];
}

bool BlockEvaluator::attempt(FunctionRef<void()> action) {
  try {
    action();
    return true;
  } catch (const GiveUp&) {
    return false;
  } catch (const Error& error) {
    // An earlier element may meet another error first.
    if (error.fault() != Fault::input) throw;
    return false;
  }
}

std::optional<Column> BlockEvaluator::try_values(NodeId id, uint64_t* out) {
  Column result;
  return attempt([&] { result = values(id, nullptr, out); }) ? std::optional(result) : std::nullopt;
}

Column BlockEvaluator::values(NodeId id, Mask mask, uint64_t* out) {
  const Node& node = tree_[id];
  if (node.known) return Column::same(node.bits);
  if (node.op == Op::local) return local(node.index);
  if (node.op == Op::once) return Column::same(evaluation_.once(node));
  const Scratch scratch(*this);
  switch (node.op) {
    case Op::reduce: return reduce(node, mask, out);
    case Op::sequence: return sequence(node, mask, out);
    case Op::choose:
    case Op::both:
    case Op::either: return choose(node, mask, out);
    default: break;
  }
  const Column a = values(node.operands[0], mask, take_array());
  const Column b = node.operands[1] == no_node ? Column{} : values(node.operands[1], mask, take_array());
  if (node.operation != nullptr) return operate(node, a, b, mask, out);
  if (node.op == Op::fma) {
    const Column c = values(node.operands[2], mask, take_array());
    for (size_t k = 0; k < count_; ++k) out[k] = fused_multiply_add(a[k], b[k], c[k]);
    return {out};
  }
  return node.op == Op::load ? load(node, a, b, out) : draw(node, a, b, mask, out);
}

Column BlockEvaluator::operate(const Node& node, Column a, Column b, Mask mask, uint64_t* out) {
  const Kind kind = tree_.operand(node, 0).kind;
  if (node.warns && !evaluation_.has_warned(node))
    apply(operation_for(Op::divides_evenly, kind), a, b, mask, out);
  if (evaluation_.judging && kind == Kind::real && is_comparison(node.op)) {
    apply(operation_for(Op::ordered, kind), a, b, mask, out);
  } else if (kind == Kind::real && hides_poison(node.op) && evaluation_.reports_tests()) {
    apply(operation_for(Op::written, kind), a, b, mask, out);
  }
  if (a.values == nullptr && b.values == nullptr && (a.step != 0 || b.step != 0)) {
    std::optional<Column> quick;
    if (node.op != Op::cast) {
      quick = apply_to_progressions(node.op, kind, a, b, count_, out);
    } else if (node.scalar == Scalar::f64) {
      quick = progression_as_reals(a, count_, out);
    } else if (size_of(node.scalar) == sizeof(uint64_t)) {
      quick = a;
    }
    if (quick) return *quick;
  }
  return apply(*node.operation, a, b, mask, out);
}

Column BlockEvaluator::apply(const Operation& operation, Column a, Column b, Mask mask, uint64_t* out) {
  uint64_t result = 0;
  if (a.is_same() && b.is_same()) {
    if (!operation.one(a.first, b.first, result)) throw GiveUp();
    return Column::same(result);
  }
  const Scratch scratch(*this);
  if (a.step != 0) a = {as_array(a, count_, take_array())};
  if (b.step != 0) b = {as_array(b, count_, take_array())};
  if (operation.many(a, b, count_, out)) return {out};
  for (size_t k = 0; k < count_; ++k) {
    if ((mask == nullptr || mask[k] != 0) && !operation.one(a[k], b[k], result)) throw GiveUp();
  }
  return {out};
}

Column BlockEvaluator::choose(const Node& node, Mask mask, uint64_t* out) {
  uint64_t* const room = take_array();
  const Column condition = values(node.operands[0], mask, room);
  if (condition.is_same()) return branch(node, condition.first != 0, mask, out);
  const uint64_t* tested = as_array(condition, count_, room);
  uint64_t* const where_true = take_array();
  uint64_t* const where_false = take_array();
  if (narrow_mask(mask, tested, true, count_, where_true) == 0) return branch(node, false, mask, out);
  if (narrow_mask(mask, tested, false, count_, where_false) == 0) return branch(node, true, mask, out);
  copy_column(branch(node, false, where_false, out), count_, out);
  blend(where_true, as_array(branch(node, true, where_true, room), count_, room), count_, out);
  return {out};
}

Column BlockEvaluator::branch(const Node& node, bool condition, Mask mask, uint64_t* out) {
  if (node.op == Op::choose) return values(node.operands[condition ? 1 : 2], mask, out);
  const bool is_settled = condition == (node.op == Op::either);
  return is_settled ? Column::same(condition ? 1 : 0) : values(node.operands[1], mask, out);
}

Column BlockEvaluator::sequence(const Node& node, Mask mask, uint64_t* out) {
  uint64_t* const carried = take_array();
  Column result;
  for (const NodeId piece : tree_.sequences[node.index]) {
    result = values(piece, mask, out);
    if (result.values != nullptr) copy_column(result, count_, carried);
    local(carry_slot) = result.values != nullptr ? Column{carried} : result;
  }
  if (result.values == nullptr) return result;
  copy_column({carried}, count_, out);
  return {out};
}

Column BlockEvaluator::load(const Node& node, const Column& elements, const Column& offsets, uint64_t* out) {
  if (evaluation_.reports_load(node.index)) throw GiveUp();
  const size_t size = tree_.sources[tree_.loads[node.index].source].buffer.type.size();
  return load_column(node.scalar, evaluation_.data(node.index, elements[0]), size, elements, offsets, count_,
                     out);
}

Column BlockEvaluator::draw(const Node& node, const Column& a, const Column& b, Mask mask, uint64_t* out) {
  const bool same = a.is_same() && b.is_same();
  for (size_t k = 0; k < (same ? 1 : count_); ++k) {
    if ((same || mask == nullptr || mask[k] != 0) && !can_draw(node, a[k], b[k])) throw GiveUp();
  }
  const uint64_t* elements = as_array(local(index_slot), count_, take_array());
  draw_values(node, evaluation_.key, elements, local(place_slot).first, a, b, count_, out);
  return {out};
}

}  // namespace clpipe::core
