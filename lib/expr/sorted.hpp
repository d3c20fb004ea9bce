#pragma once

#include "expr/typed_tree.hpp"

namespace clpipe::core {

/// A copy of the source's scalars in ascending order, with -0 before 0 and NaNs last.
HostView sorted_copy(const Source& source, Context& context);

}  // namespace clpipe::core
