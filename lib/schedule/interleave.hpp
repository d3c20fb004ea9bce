#pragma once

#include "schedule/plan.hpp"

namespace clpipe::core {

/// Sets Plan::Entry::after. Two streams may be submitted turn by turn only if neither can tell: they share no
/// conflicting bytes, swapped name or variable.
void order_streams(const BoundCase& bound, bool one_at_a_time, Plan& plan);

}  // namespace clpipe::core
