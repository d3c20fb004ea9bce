#include "expr/formula.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "data/convert.hpp"
#include "expr/block_evaluator.hpp"
#include "expr/checker.hpp"
#include "expr/columns.hpp"
#include "expr/messages.hpp"
#include "expr/slicing.hpp"

namespace clpipe::core {
namespace {

std::shared_ptr<const TypedTree> compile_tree(const Expression& expression, Scope& scope,
                                              const ElementSpace* space) {
  auto tree = std::make_shared<TypedTree>();
  if (space != nullptr) {
    tree->space = *space;
    tree->frame = {.shape = space->shape, .lanes = space->lanes};
  }
  Checker(*tree, scope).compile(expression);
  return tree;
}

template <class T>
void add_missing(std::vector<T>& to, const std::vector<T>& from) {
  for (const T& each : from) {
    if (std::ranges::find(to, each) == to.end()) to.push_back(each);
  }
}

/// The value as a T, or an error that says what it must be.
template <class T>
T whole_value(const Formula& formula, Context& context, std::string_view what) {
  const Number value = formula.evaluate(context);
  T result = 0;
  if (store_value(value, std::is_signed_v<T> ? Scalar::i64 : Scalar::u64,
                  reinterpret_cast<std::byte*>(&result))) {
    return result;
  }
  const double real = value.as_real();
  const char* problem = std::trunc(real) != real || std::isinf(real) ? "must be a whole number"
                        : real < 0 && !std::is_signed_v<T>           ? "cannot be negative"
                                                                     : "must fit 64 bits";
  fail_input(formula.where(), fmt::format("{} {}, but this is {}", what, problem, to_string(value)));
}

}  // namespace

void Uses::add(const Uses& other) {
  add_missing(buffers, other.buffers);
  add_missing(variables, other.variables);
}

Formula::Formula(const Expression& expression, Scope& scope)
    : tree_(compile_tree(expression, scope, nullptr)) {}

Kind Formula::kind() const { return (*tree_)[tree_->root].kind; }
const Location& Formula::where() const { return tree_->where; }
const Uses& Formula::uses() const { return tree_->uses; }
std::optional<Scalar> Formula::spelled_type() const { return tree_->spelled_type; }
Scalar Formula::precision() const {
  return tree_->spelled_type.value_or(precision_of(*tree_, (*tree_)[tree_->root]));
}

const std::optional<Location>& Formula::self_comparison() const { return tree_->self_comparison; }

bool Formula::tests_for_poison() const { return std::ranges::any_of(tree_->loads, &Load::expects_poison); }

std::optional<Number> Formula::constant() const {
  const Node& root = (*tree_)[tree_->root];
  return root.known ? std::optional(Number{root.kind, root.bits}) : std::nullopt;
}

Number Formula::evaluate(Context& context) const {
  const Node& root = (*tree_)[tree_->root];
  if (root.known) return {root.kind, root.bits};
  if (root.op == Op::variable) {
    const Number value = context.variable(root.index, root.where);
    if (value.kind == root.kind) return value;
  }
  Evaluation evaluation(*tree_, context);
  return {root.kind, ScalarEvaluator(evaluation).value(tree_->root)};
}

Formula Formula::used_as(Scalar target, Scope& scope) const {
  if (!is_real(target) || kind() == Kind::real || tree_->division_count == 0) return *this;
  auto watched = std::make_shared<TypedTree>(*tree_);
  watch_divisions(*watched, watched->root, scope);
  Formula result = *this;
  result.tree_ = std::move(watched);
  return result;
}

ElementFormula::ElementFormula(const Expression& expression, Scope& scope, const ElementSpace& space)
    : tree_(compile_tree(expression, scope, &space)) {}

Kind ElementFormula::kind() const { return (*tree_)[tree_->root].kind; }
const Location& ElementFormula::where() const { return tree_->where; }
const Uses& ElementFormula::uses() const { return tree_->uses; }
bool ElementFormula::is_uniform() const { return !tree_->varies; }

struct ElementEvaluator::State {
  State(const ElementFormula& kept, Context& context) : formula(kept), evaluation(kept.tree(), context) {}

  void evaluate_one_by_one(const BlockEvaluator& block, size_t count, uint64_t* out) {
    const TypedTree& tree = formula.tree();
    ScalarEvaluator scalar(evaluation);
    const auto value = [&] { return scalar.value(tree.root); };
    const auto position = [&] {
      return describe_position(tree.frame, scalar.locals[index_slot], scalar.locals[lane_slot]);
    };
    for (size_t k = 0; k < count; ++k) {
      block.copy_locals(k, scalar);
      scalar.target_element = scalar.locals[index_slot];
      out[k] = tree[tree.root].is_closed() ? value() : noting(value, position);
    }
  }

  ElementFormula formula;
  Evaluation evaluation;
};

ElementEvaluator::ElementEvaluator(const ElementFormula& formula, Context& context, Range span, uint64_t draw)
    : state_(std::make_unique<State>(formula, context)) {
  const TypedTree& tree = formula.tree();
  Evaluation& evaluation = state_->evaluation;
  if (tree.draws) evaluation.key = random_key(tree.space->seed, tree.space->name, draw);
  for (size_t load = 0; load < tree.loads.size(); ++load) {
    if (tree.loads[load].reach == Load::Reach::element_span) evaluation.narrow(load, span);
  }
  if (!span.empty()) evaluation.prepare(tree.root);
}

ElementEvaluator::~ElementEvaluator() = default;

void ElementEvaluator::evaluate(Run elements, size_t lane, size_t slot, uint64_t* out) const {
  const TypedTree& tree = state_->formula.tree();
  const Frame& frame = tree.frame;
  const size_t row = frame.axes != 0 && elements.stride == 1 ? frame.shape[frame.shape.rank - 1] : 0;
  BlockEvaluator block(state_->evaluation);
  block.local(lane_slot) = Column::same(lane);
  block.local(place_slot) = Column::same(slot);
  for (size_t done = 0; done < elements.count;) {
    const size_t first = elements.first + done * elements.stride;
    const size_t count = std::min(elements.count - done, row >= long_row ? row - first % row : block_size);
    block.start(count);
    block.local(index_slot) = {nullptr, first, elements.stride};
    block.set_coordinates(frame);
    if (const auto values = block.try_values(tree.root, out + done)) {
      copy_column(*values, count, out + done);
    } else {
      state_->evaluate_one_by_one(block, count, out + done);
    }
    done += count;
  }
}

RangeFormula::RangeFormula(const Expression& expression, Scope& scope)
    : is_count_(!expression.is_call("range")) {
  if (is_count_) {
    arguments_.emplace_back(expression, scope);
  } else {
    check_range_call(expression);
    for (const Expression& operand : expression.operands) arguments_.emplace_back(operand, scope);
  }
  for (const Formula& argument : arguments_) uses_.add(argument.uses());
}

IntegerRange RangeFormula::evaluate(Context& context) const {
  if (is_count_) return {.count = evaluate_count(arguments_[0], context, "a count")};
  std::array<int64_t, 3> given = {0, 0, 1};
  const size_t skipped = arguments_.size() == 1 ? 1 : 0;
  for (size_t k = 0; k < arguments_.size(); ++k) {
    given[k + skipped] = whole_value<int64_t>(arguments_[k], context, "an argument of range");
  }
  return make_range(given[0], given[1], given[2], arguments_.back().where());
}

uint64_t evaluate_count(const Formula& formula, Context& context, std::string_view what) {
  return whole_value<uint64_t>(formula, context, what);
}

}  // namespace clpipe::core
