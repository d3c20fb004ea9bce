#pragma once

#include "base/function_ref.hpp"

#include <string>

namespace clpipe::core {

/// Returns what is written to standard output while `action` runs, and passes it on afterwards. Drivers send
/// a kernel's printf there, and offer no other way to get that text.
std::string capture_output(FunctionRef<void()> action);

}  // namespace clpipe::core
