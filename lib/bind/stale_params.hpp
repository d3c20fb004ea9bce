#pragma once

#include "bind/bound_case.hpp"
#include "expand/declarations.hpp"

namespace clpipe::core {

/// A param or constant is evaluated before the first step, so `err: max(abs(a))` says nothing about what the
/// steps do to `a`. This warns of each `assert` and `until` that sees written memory only through such a
/// name, unless some check compares that name with what the steps made.
void warn_of_stale_params(const BoundCase& bound, Declarations& declarations);

}  // namespace clpipe::core
