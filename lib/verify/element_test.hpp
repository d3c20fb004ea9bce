#pragma once

#include <cstddef>

#include "data/number.hpp"
#include "data/tolerance.hpp"

namespace clpipe::core {

/// Whether one scalar passes. Under `norm`, only equal ones do.
bool passes(Number actual, Number expected, Scalar scalar, const Tolerance& tolerance);

/// `|actual - expected|`, infinite if either is not finite.
long double distance(Number actual, Number expected);

/// A quick test of `count` packed scalars. True means that all pass; false means that some may not.
bool surely_pass(const std::byte* actual, const std::byte* expected, size_t count, Scalar scalar,
                 const Tolerance& tolerance);

}  // namespace clpipe::core
