#pragma once

#include "expr/evaluation.hpp"

namespace clpipe::core {

/// The elements of `sorted(...)`, `argsort(...)`, `cumsum(...)` or `bincount(...)`, in linear time.
Evaluation::Array compute_array(const Source& source, Evaluation& evaluation);

}  // namespace clpipe::core
