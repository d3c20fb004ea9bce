#pragma once

#include <string>

#include "report/console.hpp"
#include "tools/bare_source.hpp"

namespace clpipe::core {

struct InitOptions {
  BareSource source;
  std::string device;
  std::optional<Backend> backend;
  /// The pipeline file to make; empty for standard output.
  std::string output;
  bool golden = false;
};

/// All of `clpipe init`.
void run_init(const InitOptions& options, Console& console);

}  // namespace clpipe::core
