#include "bind/weak_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <variant>
#include <vector>

#include "yaml/correction.hpp"

namespace clpipe::core {
namespace {

void warn_of_self_comparison(const Location& where, Scope& scope) {
  scope.warn(where, "this compares integers with themselves, so it does not depend on what they are",
             {"for what a buffer held before the steps, write initial(a)"});
}

/// `a` for `a[2:4]`, and `initial(a)` for `initial(a)[0]`.
const Expression* without_subscripts(const Expression& expression,
                                     std::vector<const Expression*>& subscripts) {
  if (expression.form != Expression::Form::subscript) return &expression;
  const Expression* base = without_subscripts(expression.operands[0], subscripts);
  for (const Expression& each : std::span(expression.operands).subspan(1)) subscripts.push_back(&each);
  return base;
}

/// Whether the subscripts pick the element that is being checked: none, `:`, `i`, or `i0, i1` and so on.
bool picks_own_element(const std::vector<const Expression*>& subscripts, const Shape& shape) {
  if (subscripts.size() == 1 && subscripts[0]->is_name("i")) return true;
  const auto is_whole_axis = [](const Expression* each) {
    return each->form == Expression::Form::slice &&
           std::ranges::count(each->operands, Expression::Form::omitted, &Expression::form) ==
               std::ssize(each->operands);
  };
  if (std::ranges::all_of(subscripts, is_whole_axis)) return true;
  for (size_t axis = 0; axis < subscripts.size(); ++axis) {
    if (!subscripts[axis]->is_name(fmt::format("i{}", axis))) return false;
  }
  return subscripts.empty() || subscripts.size() == shape.rank;
}

}  // namespace

void warn_if_compared_with_itself(const Formula& condition, Scope& scope) {
  if (condition.self_comparison()) warn_of_self_comparison(*condition.self_comparison(), scope);
}

void warn_if_compared_with_itself(const CheckSpec::Equals& check, bool in_any_order,
                                  const BufferSymbol& buffer, Scope& scope) {
  const auto* expected = std::get_if<Expression>(&check.expected.form);
  // A real that differs from itself is a NaN, so for reals this is a test.
  if (expected == nullptr || std::ranges::any_of(buffer.type.slots(), is_real, &Slot::scalar)) return;
  if (in_any_order && expected->is_call("sorted") && expected->operands.size() == 1)
    expected = expected->operands.data();
  std::vector<const Expression*> subscripts;
  const Expression& base = *without_subscripts(*expected, subscripts);
  std::vector<const Expression*> unused;
  if (is_same_expression(*expected, check.buffer) ||
      (is_same_expression(base, *without_subscripts(check.buffer, unused)) &&
       picks_own_element(subscripts, buffer.shape))) {
    warn_of_self_comparison(expected->where, scope);
  }
}

void warn_if_not_a_condition(const Expression& assertion, Scope& scope) {
  using enum Expression::Form;
  std::span<const Expression> parts;
  if (assertion.is_logical_run()) parts = assertion.operands;
  if (assertion.form == conditional) parts = std::span(assertion.operands).subspan(1);
  for (const Expression& part : parts) warn_if_not_a_condition(part, scope);
  // An element of memory may be a flag that a kernel has set.
  if (!parts.empty() || assertion.form == literal || assertion.form == subscript || assertion.form == member)
    return;
  // A part that a constant rules out need not compile alone, since it may name a member that a family lacks.
  Kind kind = Kind::boolean;
  Diagnostics().attempt([&] { kind = Formula(assertion, scope).kind(); });
  if (kind != Kind::real) return;
  scope.warn(assertion.where, "this is a real and no condition, so the assertion holds whenever it is not 0",
             {"compare it with a bound, as in max(abs(a - b)) < 1e-6"});
}

void warn_if_xfail_is_a_condition(const XfailSpec& xfail, Scope& scope) {
  bool is_condition = false;
  Diagnostics().attempt([&] {
    const Expression text = parse_expression(xfail.reason);
    bool has_names = false;
    for_each_name(text, [&](const Expression& /*name*/) { has_names = true; });
    try {
      const Formula formula(text, scope);
      const bool is_flag = has_names && formula.constant() && formula.constant()->bits <= 1;
      is_condition = text.form != Expression::Form::literal && (formula.kind() == Kind::boolean || is_flag);
    } catch (const Unresolved&) {
      // It asks about a device, and there is none.
      is_condition = true;
    }
  });
  if (!is_condition) return;
  scope.warn(xfail.reason.where,
             "this reads as a condition, but 'xfail' takes it as a reason, and applies to every case",
             {fmt::format("write xfail: {{when: {}, reason: ...}}", in_quotes(xfail.reason.text))});
}

}  // namespace clpipe::core
