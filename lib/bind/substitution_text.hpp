#pragma once

#include <optional>

#include "expand/declarations.hpp"
#include "source/program_spec.hpp"

namespace clpipe::core {

/// The macro for a constant, define or type. A struct under its own name has none: the source declares it.
std::optional<ProgramSpec::Substitution> substitution_of(const Substituted& substituted);

}  // namespace clpipe::core
