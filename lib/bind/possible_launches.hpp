#pragma once

#include "base/function_ref.hpp"
#include "expand/declarations.hpp"

// What can be told of a case's launches before its steps are bound. Mistakes are left for binding to report.

namespace clpipe::core {

/// Calls `visit` for each `run` step of a declared kernel, unless a constant `when` turns the step off.
void for_each_possible_launch(Declarations& declarations,
                              FunctionRef<void(const KernelDecl&, const RunSpec&)> visit);

/// Whether the case may launch a kernel in CUDA C++. `device` and `limit` may be null.
bool launches_cuda_cpp(const Case& chosen, const DeviceInfo* device, TimeLimit* limit);

}  // namespace clpipe::core
