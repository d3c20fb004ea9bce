#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "source/program_spec.hpp"

namespace clpipe::core {

/// Kernel source that is named on the command line, with no pipeline.
struct BareSource {
  /// Joined in order.
  std::vector<std::string> files;
  /// Names and their text.
  std::vector<std::pair<std::string, std::string>> defines;
  std::vector<std::string> include_dirs;

  /// Takes `NAME` or `NAME=TEXT`, as a compiler's `-D` does. The last of a name holds.
  void define(std::string_view option);
  ProgramSpec spec() const;
};

void fields(auto& visit, BareSource& source) {
  visit("files", source.files);
  visit("defines", source.defines);
  visit("include_dirs", source.include_dirs);
}

}  // namespace clpipe::core
