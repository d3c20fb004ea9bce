#pragma once

#include "expr/expression.hpp"
#include "expr/scope.hpp"

namespace clpipe::core {

/// Throws a mistake that every evaluation would meet, whatever memory and variables hold: an operation that
/// refuses its constant operands, outside any branch or reduction.
void report_constant_errors(const Expression& expression, Scope& scope);

}  // namespace clpipe::core
