#include "expand/quick_where.hpp"

#include <algorithm>
#include <exception>
#include <variant>

namespace clpipe::core {
namespace {

/// The formula of a top-level param or constant that neither an axis nor `-p` replaces, or null.
const Expression* definition_in_force(const std::string& name, const Grid& grid, const Pipeline& pipeline) {
  const auto sets_it = [&](const AxisValue& value) { return value.setting.name == name; };
  if (std::ranges::count(grid.axes, name, &SweepAxis::name) > 0 || std::ranges::any_of(grid.fixed, sets_it))
    return nullptr;
  for (const std::vector<ValueDecl>* declared : {&pipeline.params, &pipeline.substitutions.constants}) {
    for (const ValueDecl& decl : *declared) {
      if (decl.name.text == name) return decl.broken ? nullptr : std::get_if<Expression>(&decl.value);
    }
  }
  return nullptr;
}

}  // namespace

QuickWhere::QuickWhere(const Grid& grid, const Pipeline& pipeline) : grid_(grid) {
  add(*grid.where, pipeline);
}

void QuickWhere::add(const Expression& condition, const Pipeline& pipeline) {
  const bool is_conjunction =
      condition.is_logical_run() && (condition.text.starts_with("and") || condition.text.starts_with("&&"));
  if (is_conjunction) {
    for (const Expression& operand : condition.operands) add(operand, pipeline);
    return;
  }
  Expression expanded = condition;
  size_t room = Expression::deepest;
  std::optional<Formula> part;
  try {
    const bool is_compiled =
        expand_names(expanded, pipeline, room) && grid_.scope.evaluate([&](Declarations& names) {
          GridScope scope(grid_, names);
          part.emplace(expanded, scope);
        });
    if (is_compiled && part->uses().buffers.empty()) return parts_.push_back(*part);
  } catch (const std::exception&) {
    // The case's own scope will report the mistake.
    part.reset();
  }
  has_every_part_ = false;
}

/// False if the result would have more than `room` nodes, as a circular definition would, or if it has a
/// generator, whose variable may hide a name and whose evaluation needs a time limit.
bool QuickWhere::expand_names(Expression& expression, const Pipeline& pipeline, size_t& room) const {
  if (room == 0 || expression.form == Expression::Form::generator) return false;
  --room;
  if (expression.form == Expression::Form::name) {
    const Expression* definition = definition_in_force(expression.text, grid_, pipeline);
    if (definition == nullptr) return true;
    expression = *definition;
    expression.parenthesised = true;
    return expand_names(expression, pipeline, room);
  }
  return std::ranges::all_of(expression.operands,
                             [&](Expression& operand) { return expand_names(operand, pipeline, room); });
}

std::optional<bool> QuickWhere::evaluate(const std::vector<uint64_t>& places) try {
  places_ = &places;
  for (const Formula& part : parts_) {
    if (!part.evaluate(*this).is_true()) return false;
  }
  return has_every_part_ ? std::optional(true) : std::nullopt;
} catch (const Error&) {
  // A part that was left out may guard this one.
  return std::nullopt;
}

}  // namespace clpipe::core
