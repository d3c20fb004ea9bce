#pragma once

#include <optional>
#include <string>

#include "bind/bound_case.hpp"
#include "expand/declarations.hpp"

namespace clpipe::core {

/// Resolves every declaration, builds the kernels and binds the steps. Each mistake goes to the declarations'
/// Diagnostics, and after one the result must not be run. `programs` is null where there is no device.
BoundCase bind_case(Declarations& declarations, ProgramCache* programs);

/// The first condition of `requires` that is false, as the user spelled it.
std::optional<std::string> unmet_requirement(Declarations& declarations);

/// The reason that `xfail` gives, if it applies to this case. A mistake in its condition is thrown.
std::optional<std::string> xfail_reason(Declarations& declarations);

/// In seconds.
std::optional<double> timeout_of(Declarations& declarations);

}  // namespace clpipe::core
