#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "program/program_spec.hpp"

namespace clpipe::core {

struct GatheredSource;

/// A program's text, gathered with no driver.
class ProgramSource {
 public:
  /// Reads the files and what they include. An unreadable file, a `-D` of a substitution, a source past the
  /// limit or a .spv module among other files is an input error.
  explicit ProgramSource(const ProgramSpec& spec);

  /// Exactly what the compiler gets; for a .spv module, a line that says so.
  const std::string& text() const;
  /// Whether the word stands in the user's source, its includes, its options or a define's text.
  bool mentions(std::string_view name) const;

  const GatheredSource& gathered() const { return *gathered_; }

 private:
  std::shared_ptr<const GatheredSource> gathered_;
};

}  // namespace clpipe::core
