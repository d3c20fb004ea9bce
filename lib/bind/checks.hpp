#pragma once

#include "bind/bound_case.hpp"
#include "bind/variables.hpp"

namespace clpipe::core {

/// Compiles what a check tests. Unless it never runs, one that cannot fail draws a warning.
CheckStep::Test bind_test(const CheckSpec& spec, Scope& scope, Declarations& declarations, Reach reach);

}  // namespace clpipe::core
