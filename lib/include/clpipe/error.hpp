#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace clpipe {

struct Diagnostic {
  bool is_warning = false;
  /// Empty, with line and column 0, for one that has no place.
  std::string file;
  std::size_t line = 0;
  std::size_t column = 0;
  std::string message;
};

/// `what()` is the diagnostics as the command line shows them.
class Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    input,  ///< The pipeline, a kernel, a file or an argument is wrong.
    run,    ///< There is no device, memory ran out, the driver failed, or a file cannot be written.
  };

  Error(Kind kind, const std::string& text, std::vector<Diagnostic> diagnostics)
      : std::runtime_error(text), kind_(kind), diagnostics_(std::move(diagnostics)) {}

  Kind kind() const { return kind_; }
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  Kind kind_;
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace clpipe
#pragma GCC visibility pop
