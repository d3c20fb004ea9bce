#pragma once

#include "bind/bound_case.hpp"
#include "expand/declarations.hpp"

// Warnings about checks whose form shows that they cannot fail.

namespace clpipe::core {

/// Warns of a condition that compares integers with themselves.
void warn_if_compared_with_itself(const Formula& condition, Scope& scope);
/// The same for a `buffer` check.
void warn_if_compared_with_itself(const CheckSpec::Equals& check, bool in_any_order,
                                  const BufferSymbol& buffer, Scope& scope);

/// Warns of an `assert` that is a computed real, which holds whenever it is not exactly 0.
void warn_if_not_a_condition(const Expression& assertion, Scope& scope);

/// Warns if a bare `xfail` reads as a condition. It is a reason all the same, and applies to every case.
void warn_if_xfail_is_a_condition(const XfailSpec& xfail, Scope& scope);

}  // namespace clpipe::core
