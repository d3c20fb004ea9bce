#include "bind/checks.hpp"

#include <fmt/core.h>

#include "bind/weak_checks.hpp"
#include "expr/constant_errors.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <variant>

namespace clpipe::core {
namespace {

Formula bind_assertion(const Expression& assertion, Scope& scope, Reach reach) {
  if (reach == Reach::surely) report_constant_errors(assertion, scope);
  Formula condition(assertion, scope);
  if (reach == Reach::never) return condition;
  warn_if_compared_with_itself(condition, scope);
  warn_if_not_a_condition(assertion, scope);
  return condition;
}

/// Whether it is a buffer or a region, and not a formula that picks one element for each.
bool spells_region(const Expression& expression, Scope& scope) {
  const Expression* root = root_buffer(expression, scope);
  if (root == nullptr) return false;
  if (root == &expression) return true;
  if (expression.is_call("initial")) return spells_region(expression.operands[0], scope);
  return std::ranges::count(expression.operands, Expression::Form::slice, &Expression::form) > 0;
}

/// Whether it is a formula such as `2 * k` or `m[:, 0] + 1`, which has an element for each of a buffer's.
bool maps_a_buffer(const Expression& part, Scope& scope, bool is_reduced = false) {
  std::span<const Expression> operands = part.operands;
  if (root_buffer(part, scope) == &part || (part.is_call("initial") && operands.size() == 1)) return true;
  if (part.form == Expression::Form::subscript) {
    if (!is_reduced && spells_region(part, scope)) return true;
    operands = operands.subspan(1);
  }
  is_reduced = is_reduced || reduces_to_number(part);
  const auto maps = [&](const Expression& operand) { return maps_a_buffer(operand, scope, is_reduced); };
  // `sum(k)` names a buffer too, but is one number.
  return std::ranges::any_of(operands, maps) && !Diagnostics().attempt([&] { Formula(part, scope); });
}

bool maps_a_buffer(const DataSpec& data, Scope& scope) {
  if (const auto* formula = std::get_if<Expression>(&data.form)) return maps_a_buffer(*formula, scope);
  const auto* fields = std::get_if<DataSpec::Fields>(&data.form);
  return fields != nullptr && std::ranges::any_of(fields->data, [&](const DataSpec& field) {
           return maps_a_buffer(field, scope);
         });
}

CheckStep::SameElements bind_same_elements(RegionFormula region, const Expression& spelled, bool nan_equal,
                                           Scope& scope) {
  RegionFormula expected(spelled, scope);
  const BufferSymbol& own = region.buffer();
  const BufferSymbol& other = expected.buffer();
  if (own.type.is_struct() || other.type.is_struct() ? own.type != other.type
                                                     : own.type.width() != other.type.width()) {
    fail_input(spelled.where, fmt::format("'{}' holds {}, but '{}' holds {}", other.name, other.type.name(),
                                          own.name, own.type.name()));
  }
  return {std::move(region), std::move(expected), nan_equal};
}

}  // namespace

CheckStep::Test bind_test(const CheckSpec& spec, Scope& scope, Declarations& declarations, Reach reach) {
  if (const auto* assertion = std::get_if<Expression>(&spec.test))
    return bind_assertion(*assertion, scope, reach);
  if (const auto* output = std::get_if<CheckSpec::Output>(&spec.test))
    return CheckStep::Output{TextFormula(output->text, scope), spec.in_any_order};

  const auto& equals = std::get<CheckSpec::Equals>(spec.test);
  const auto bound_of = [&](const std::optional<Expression>& given) {
    std::optional<Formula> formula;
    if (given)
      declarations.diagnostics().attempt(
          [&] { formula = Formula(*given, scope).used_as(Scalar::f64, scope); });
    return formula;
  };
  std::array bounds = {bound_of(equals.abs), bound_of(equals.rel), bound_of(equals.ulp),
                       bound_of(equals.norm)};
  RegionFormula region(equals.buffer, scope);
  if (reach != Reach::never) warn_if_compared_with_itself(equals, spec.in_any_order, region.buffer(), scope);
  const auto* formula = std::get_if<Expression>(&equals.expected.form);
  if (spec.in_any_order && formula != nullptr && spells_region(*formula, scope))
    return bind_same_elements(std::move(region), *formula, equals.nan_equal, scope);

  BufferSymbol target = region.buffer();
  std::optional<size_t> listed;
  if (spec.in_any_order && std::holds_alternative<DataSpec::List>(equals.expected.form)) {
    listed = shape_of_data(equals.expected, target.type, scope, declarations)->count();
    target.shape = {*listed};
  }
  if (spec.in_any_order && maps_a_buffer(equals.expected, scope)) listed = target.shape.count();
  return CheckStep::Equals{std::move(region),
                           Data(equals.expected, scope, target, declarations.seed()),
                           std::move(bounds[0]),
                           std::move(bounds[1]),
                           std::move(bounds[2]),
                           std::move(bounds[3]),
                           equals.nan_equal,
                           spec.in_any_order,
                           listed};
}

}  // namespace clpipe::core
