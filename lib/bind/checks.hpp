#pragma once

#include "bind/bound_case.hpp"
#include "bind/variables.hpp"

namespace clpipe::core {

/// Compiles the expressions of an `assert`, `equals` or `output` check. It warns of a check that cannot fail,
/// unless `reach` says that the check never runs.
CheckStep::Test bind_test(const CheckSpec& spec, Scope& scope, Declarations& declarations, Reach reach);

}  // namespace clpipe::core
