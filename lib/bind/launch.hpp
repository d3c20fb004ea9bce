#pragma once

#include "bind/arguments.hpp"

namespace clpipe::core {

/// A `run` step with its sizes compiled, the step's own in place of the kernel's. It has no arguments yet.
LaunchStep bind_sizes(const ArgumentRequest& request);

}  // namespace clpipe::core
