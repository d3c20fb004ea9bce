#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "expr/messages.hpp"
#include "expr/reduction.hpp"

namespace clpipe::core {
namespace {

/// Tells why a condition has the value that it has, by evaluating its parts again. It follows only the
/// branches that were taken, so it meets no error that the condition did not.
class Explainer {
 public:
  explicit Explainer(ScalarEvaluator& scalar) : scalar_(scalar), tree_(scalar.tree) {}

  std::vector<std::string> lines(NodeId condition) {
    explain(condition);
    return std::move(lines_);
  }

 private:
  static constexpr size_t most_lines = 12;

  void explain(NodeId id) {
    const Node& node = tree_[id];
    const auto& [first, second, third] = node.operands;
    if (lines_.size() >= most_lines) return;
    if (node.op == Op::once || node.op == Op::logical_not) return explain(first);
    if (node.op == Op::choose) {
      explain(first);
      return explain(scalar_.value(first) != 0 ? second : third);
    }
    if (node.op == Op::both || node.op == Op::either) {
      // One operand that settles the matter is the whole reason.
      const bool settling = node.op == Op::either;
      if ((scalar_.value(first) != 0) == settling) return explain(first);
      if ((scalar_.value(second) != 0) != settling) explain(first);
      return explain(second);
    }
    if (node.op == Op::reduce && node.kind == Kind::boolean) return explain_test(node);
    if (!is_comparison(node.op)) return show(id, true);
    show(first, true);
    show(second, true);
  }

  /// Adds the node's value if it is `wanted` or a leaf, and then those of its leaves.
  void show(NodeId id, bool wanted) {
    if (id == no_node || lines_.size() >= most_lines) return;
    const Node& node = tree_[id];
    if (node.implicit) return show(node.operands[0], wanted);
    const bool is_leaf = node.operation == nullptr;
    if (wanted || is_leaf) add(describe_value(tree_, node, scalar_.value(id)));
    if (is_leaf) return;
    for (const NodeId operand : node.operands) show(operand, false);
  }

  void explain_test(const Node& node) {
    const Reduction& reduction = tree_.reductions[node.index];
    std::optional<Domain> domain;
    if (!is_sequential(tree_, node)) domain.emplace(scalar_, node);
    const Domain::Outcome outcome = domain ? domain->reduce() : Domain::Outcome{scalar_.tally(node, 0)};
    const auto [holding, count] = outcome.tally;
    const std::string text = spelling_at(node.where);
    if (reduction.reducer == Reducer::any || holding == count) {
      return add(fmt::format("{} finds {} of {} true", text, holding, count));
    }
    std::vector<std::string> places;
    const size_t first_clause = domain ? domain->next_clause() : 0;
    if (domain) {
      domain->visit(*outcome.first_false);
      places.push_back(domain->describe(scalar_));
    }
    scalar_.for_each_term(reduction, first_clause, [&] { return scalar_.value(reduction.body) != 0; });
    for (size_t k = first_clause; k < reduction.clauses.size(); ++k) {
      if (reduction.clauses[k].condition == no_node)
        places.push_back(describe_variable(reduction.clauses[k], scalar_.locals));
    }
    add(fmt::format("{} finds {} of {} false, the first {}", text, count - holding, count,
                    join(places, ", ")));
    explain(reduction.body);
  }

  void add(std::string line) {
    if (std::ranges::find(lines_, line) == lines_.end()) lines_.push_back(std::move(line));
  }

  ScalarEvaluator& scalar_;
  const TypedTree& tree_;
  std::vector<std::string> lines_;
};

/// Whether a condition holds. Sets `looked` if one of its tests was more than reductions over nothing.
bool condition_holds(ScalarEvaluator& scalar, NodeId id, bool& looked) {
  const Node& node = scalar.tree[id];
  if (node.op == Op::logical_not) return !condition_holds(scalar, node.operands[0], looked);
  if (node.op == Op::both || node.op == Op::either) {
    const bool first = condition_holds(scalar, node.operands[0], looked);
    return first == (node.op == Op::either) ? first : condition_holds(scalar, node.operands[1], looked);
  }
  scalar.saw_values = false;
  scalar.saw_nothing = false;
  const Number value{node.kind, scalar.value(id)};
  looked = looked || scalar.saw_values || !scalar.saw_nothing;
  if (value.as_real() != value.as_real()) {
    throw MetNan(Fault::input, {.notes = {fmt::format("{}; a NaN is neither true nor false",
                                                      describe_value(scalar.tree, node, value.bits))}});
  }
  return value.is_true();
}

}  // namespace

Number Formula::evaluate_warning_of_nan(Context& context) const {
  const Node& root = (*tree_)[tree_->root];
  if (root.known || root.op == Op::variable) return evaluate(context);
  try {
    Evaluation evaluation(*tree_, context, true);
    return {root.kind, ScalarEvaluator(evaluation).value(tree_->root)};
  } catch (const MetNan&) {
    context.warn(where(), "this compares a NaN, which is not less than, greater than or equal to anything",
                 {"test for it first, with isnan"});
    return evaluate(context);
  }
}

Verdict Formula::judge(Context& context, bool explain) const {
  Evaluation evaluation(*tree_, context, true);
  ScalarEvaluator scalar(evaluation);
  Verdict verdict{.looked = false};
  try {
    verdict.holds = condition_holds(scalar, tree_->root, verdict.looked);
  } catch (const MetNan& met) {
    return {.met_nan = true, .explanation = met.diagnostic().notes};
  }
  if (explain && !verdict.holds) verdict.explanation = Explainer(scalar).lines(tree_->root);
  return verdict;
}

}  // namespace clpipe::core
