#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/source.hpp"
#include "data/terms.hpp"

namespace clpipe::core {

/// Everything that decides what the compiler gets.
struct ProgramSpec {
  struct Piece {
    /// The file; for inline text, the pipeline file, whose folder its includes are sought in.
    std::filesystem::path path;
    std::optional<SourceText> text;
    /// Where the pipeline names it.
    Location where;
  };
  struct Substitution {
    enum class Sort : uint8_t { define, constant, type };
    std::string name;
    /// Empty for a define that is `false`: the name must stay undefined.
    std::optional<std::string> text;
    Location where;
    /// `(x, y)` for a function-like macro.
    std::string parameters;
    Sort sort = Sort::define;
  };

  std::vector<Piece> pieces;
  std::vector<Substitution> substitutions;
  std::string options;
  Location options_where;
  std::vector<std::filesystem::path> include_dirs;
  /// Without one, the files' extensions tell.
  std::optional<SourceLanguage> language;
  /// For CUDA C++: the kernels that will be asked for, such as `demo::reverse<T, 64>`, and the variables,
  /// such as `&shift`. Only these are sure to be in the program.
  std::vector<std::string> name_expressions;
};

}  // namespace clpipe::core
