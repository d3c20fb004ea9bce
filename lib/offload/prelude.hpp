#pragma once

#include <string_view>

namespace clpipe::core {

/// OpenCL C for the operations of lib/expr that take more than an operator.
std::string_view formula_prelude();
/// Likewise for docs/random.md.
std::string_view random_prelude();

}  // namespace clpipe::core
