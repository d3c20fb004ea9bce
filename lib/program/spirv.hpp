#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/source.hpp"
#include "device/signature.hpp"

namespace clpipe::core {

struct SpirvModule {
  std::vector<Signature> signatures;
  /// It calls `printf`.
  bool prints = false;
  /// It has program-scope variables.
  bool has_variables = false;
};

/// Drivers need not describe the kernels of a module, so its own types are read. What is not a whole module
/// of OpenCL kernels is an input error that calls it `name`.
SpirvModule read_spirv(std::string_view bytes, const std::string& name, const Location& named_at);

}  // namespace clpipe::core
