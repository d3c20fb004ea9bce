#pragma once

#include "base/diagnostic.hpp"
#include "expand/case.hpp"

namespace clpipe::core {

/// Finds the mistakes of a case that need no device. It runs no kernel and writes no file.
void check_case(const Case& chosen, Diagnostics& diagnostics);

}  // namespace clpipe::core
