#pragma once

#include "base/function_ref.hpp"

#include <string>

namespace clpipe::core {

/// Returns what is written to standard output while `action` runs, and passes it on afterwards. Drivers print
/// there for kernels, and have no other way to say what was printed.
std::string capture_output(FunctionRef<void()> action);

}  // namespace clpipe::core
