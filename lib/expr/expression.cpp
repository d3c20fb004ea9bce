#include "expr/expression.hpp"

#include <algorithm>

namespace clpipe::core {

void for_each_name(const Expression& expression, FunctionRef<void(const Expression&)> visit) {
  if (expression.form == Expression::Form::name) visit(expression);
  if (expression.is_call("initial") || expression.is_call("len") || expression.is_call("shape")) return;
  for (const Expression& operand : expression.operands) for_each_name(operand, visit);
}

bool is_same_expression(const Expression& a, const Expression& b) {
  return a.form == b.form && a.value == b.value && a.text == b.text &&
         std::ranges::equal(a.operands, b.operands, is_same_expression);
}

}  // namespace clpipe::core
