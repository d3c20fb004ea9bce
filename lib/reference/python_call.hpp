#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "formats/host_array.hpp"

namespace clpipe::core {

/// One call of a reference: a Python function that a pipeline names as `{python: "module:function"}`, to get
/// initial or expected values.
struct PythonCall {
  struct Argument {
    /// Empty for a positional argument.
    std::string keyword;
    /// A string; an array, or a number if it has no axes; or a tuple of those.
    std::variant<std::string, HostArray, std::vector<HostArray>> value;
  };

  /// `module:function`.
  std::string function;
  /// Where modules are looked for first.
  std::vector<std::filesystem::path> folders;
  /// Seeds Python's and NumPy's global generators. It differs from one place of a pipeline to the next.
  std::string seed;
  std::vector<Argument> arguments;
  Location where;
};

/// Runs the references of one case.
class PythonCaller {
 public:
  virtual ~PythonCaller() = default;

  /// What the function returns. An exception in it is an input error, and a crash a run error.
  virtual NpyBytes call_python(const PythonCall& call) = 0;
};

}  // namespace clpipe::core
