#include "expr/evaluation.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "expr/computed_arrays.hpp"
#include "expr/messages.hpp"
#include "expr/scalar_evaluator.hpp"

namespace clpipe::core {

Evaluation::Shared::Shared(const TypedTree& tree)
    : onces(tree.once_count),
      reads(tree.loads.size()),
      arrays(tree.sources.size()),
      warned(tree.division_count) {}

Evaluation::Evaluation(const TypedTree& typed, Context& context, bool is_judging)
    : tree(typed), judging(is_judging), context_(context), listener_(context.unwritten_listener()) {
  for (size_t k = 0; listener_ != nullptr && k < tree.loads.size(); ++k) {
    const Load& load = tree.loads[k];
    const Source& source = tree.sources[load.source];
    if (load.expects_poison || source.computed || !listener_->watches(source.ref())) continue;
    watched_loads_.resize(tree.loads.size());
    watched_loads_[k] = true;
  }
  if (tree.slot_count > 0) shared_ = std::make_unique<Shared>(tree);
}

std::unique_lock<std::mutex> Evaluation::lock_context() {
  return shared_ ? std::unique_lock(shared_->mutex) : std::unique_lock<std::mutex>();
}

uint64_t Evaluation::variable(const Node& node) {
  const auto lock = lock_context();
  const Number value = context_.variable(node.index, node.where);
  return node.kind == Kind::real ? Number::of_real(value.as_real()).bits : value.bits;
}

uint64_t Evaluation::poison(const Node& node) {
  // No narrow integer has this value, and a 64-bit one is as unlikely to have it as to equal its poison.
  constexpr Number no_poison = Number::of_long(0x5a3c'96e1'd2b4'7819);
  const auto lock = lock_context();
  return context_.integer_poison(tree.sources[node.index].ref(), node.scalar).value_or(no_poison).bits;
}

void Evaluation::report_test(const Node& test, std::optional<size_t> element) {
  const auto lock = lock_context();
  listener_->on_test(test.where, element);
  if (!element) has_reported_all_ = true;
}

void Evaluation::report_load(size_t load, size_t index, std::optional<size_t> element) {
  const auto lock = lock_context();
  if (listener_->on_load(tree.sources[tree.loads[load].source].ref(), index, element) && !element)
    has_reported_all_ = true;
}

void Evaluation::settle(const Node& node) {
  Once& once = shared_->onces[node.index];
  settle(once, [&] { once.bits = ScalarEvaluator(*this).value(node.operands[0]); });
}

void Evaluation::settle(Once& once, FunctionRef<void()> work) {
  if (once.done.load(std::memory_order_acquire)) return;
  const std::lock_guard lock(once.mutex);
  if (once.done) return;
  try {
    work();
  } catch (const Error&) {
    once.failure = std::current_exception();
  }
  once.done = true;
}

uint64_t Evaluation::once(const Node& node) {
  settle(node);
  const Once& once = shared_->onces[node.index];
  if (once.failure) std::rethrow_exception(once.failure);
  return once.bits;
}

const Evaluation::Array& Evaluation::array(size_t source) {
  Once& once = shared_->arrays[source];
  settle(once, [&] { once.array = compute_array(tree.sources[source], *this); });
  if (once.failure) std::rethrow_exception(once.failure);
  return once.array;
}

const std::byte* Evaluation::data(size_t load, size_t element) {
  const Load& what = tree.loads[load];
  const Source& source = tree.sources[what.source];
  const Range one{element, element + 1};
  if (!shared_) return context_.read(source.ref(), one);

  Read& read = shared_->reads[load];
  if (const std::byte* known = read.data.load(std::memory_order_acquire)) return known;
  if (source.computed) return read.data = array(what.source).view.data;
  const auto lock = lock_context();
  if (read.data != nullptr) return read.data;
  const Range wanted =
      what.reach == Load::Reach::one ? one : read.wanted.value_or(Range{0, source.buffer.shape.count()});
  return read.data = context_.read(source.ref(), wanted);
}

void Evaluation::narrow(size_t load, Range elements) { shared_->reads[load].wanted = elements; }

void Evaluation::prepare(NodeId id) {
  if (id == no_node || tree[id].known) return;
  const Node& node = tree[id];
  switch (node.op) {
    case Op::once: settle(node); return;
    case Op::local:
    case Op::length:
    case Op::reduce: return;
    case Op::sequence:
      for (const NodeId piece : tree.sequences[node.index]) prepare(piece);
      return;
    case Op::choose:
    case Op::both:
    case Op::either: prepare(node.operands[0]); return;
    default: break;
  }
  for (const NodeId operand : node.operands) prepare(operand);
  if (node.op == Op::load && tree.loads[node.index].reach == Load::Reach::element_span) data(node.index, 0);
}

bool Evaluation::has_warned(const Node& division) const { return shared_ && shared_->warned[division.index]; }

void Evaluation::warn(const Node& division) {
  if (shared_ && shared_->warned[division.index].exchange(true)) return;
  const auto lock = lock_context();
  warn_of_remainder(context_, division);
}

}  // namespace clpipe::core
