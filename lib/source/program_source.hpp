#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "source/program_spec.hpp"

namespace clpipe::core {

struct GatheredSource;

/// What becomes of an `#include <name>` whose file clpipe cannot find.
enum class UnfoundInclude : uint8_t {
  refused,  ///< It is an error if the preprocessor reaches it, so a program that builds does not need it.
  left_to_driver,  ///< The driver looks for the file, and the source counts as incomplete.
  wrapped,  ///< It becomes one of GatheredSource::wrappers, which is an error unless the compiler has the
            ///< file.
};

/// A program's text, gathered with no driver.
class ProgramSource {
 public:
  /// Reads the files of a language that has C's preprocessor, and what they include. An unreadable file, a
  /// `-D` of a substitution or a source past the limit is an input error.
  /// `preamble` goes before the substitutions.
  explicit ProgramSource(const ProgramSpec& spec, UnfoundInclude unfound = UnfoundInclude::refused,
                         std::string_view preamble = {});
  explicit ProgramSource(GatheredSource gathered);

  /// Exactly what the compiler gets; for a .spv module, a line that says so.
  const std::string& text() const;
  /// Whether the word stands in the user's source, its includes, its options or a define's text.
  bool mentions(std::string_view name) const;

  const GatheredSource& gathered() const { return *gathered_; }

 private:
  std::shared_ptr<const GatheredSource> gathered_;
};

}  // namespace clpipe::core
