#pragma once

#include "expr/operations.hpp"

#include <span>
#include <string_view>

namespace clpipe::core {

/// A function of reals that the system's C library computes.
struct LibraryFunction {
  std::string_view name;
  /// As a message shows them.
  std::string_view parameters;
  Operation operation;
  Op op = Op::library;
  Kind result = Kind::real;
};

std::span<const LibraryFunction> library_functions();

}  // namespace clpipe::core
