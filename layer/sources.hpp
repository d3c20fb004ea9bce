#pragma once

#include <map>
#include <string>
#include <vector>

#include "capture/recording.hpp"
#include "source/program_spec.hpp"

namespace clpipe::core {

/// A source as it was compiled, with the options that it was given.
struct CompiledUnit {
  std::string text;
  std::vector<ProgramSpec::Substitution> macros;
  /// Without those that define macros or name folders and files.
  std::vector<std::string> options;
};

/// The sources of a program and copies of their headers. They are read when the program is built, since the
/// files may be gone later. Each header gets a name with no folder, and each `#include` is changed to it.
class ProgramFiles {
 public:
  /// `embedded` has the headers that `clCompileProgram` was given, by name. Options that cannot be understood
  /// are an input error.
  void compile(const std::string& text, const std::string& options,
               const std::map<std::string, std::string>& embedded);
  /// Adds the units of another program, as a linker does.
  void link(const ProgramFiles& other);
  /// The units as one program, whose files are joined in order.
  RecordedProgram joined() const;

 private:
  std::vector<CompiledUnit> units_;
  std::map<std::string, std::string> headers_;
};

}  // namespace clpipe::core
