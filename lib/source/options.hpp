#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "source/program_spec.hpp"

namespace clpipe::core {

/// A kernel's `options`, less the two kinds that drivers get wrong: `-D` can break their own headers, and
/// `-I` fails on a folder with a space in its name.
struct BuildOptions {
  /// From `-D` and `-U`, in order. A name may have a parameter list.
  std::vector<ProgramSpec::Substitution> macros;
  std::vector<std::filesystem::path> include_dirs;
  std::string for_driver;
  /// An option such as `-include` makes the compiler read files of which nothing is known here.
  bool reads_files = false;
};

/// An unclosed quote, or a `-D` or `-U` of a substitution, is an input error.
BuildOptions read_options(const ProgramSpec& spec);

}  // namespace clpipe::core
