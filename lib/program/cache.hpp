#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "program/built_program.hpp"

namespace clpipe::core {

/// Builds programs for one device, and keeps a bounded number of them in memory and on disk.
class ProgramCache {
 public:
  struct Found {
    std::shared_ptr<BuiltProgram> program;
    /// It was compiled from source by this call.
    bool compiled = false;
  };

  ProgramCache(Device& device, bool use_disk_cache);
  ~ProgramCache();

  /// A spec that was seen before costs one look-up and reads no file, and gives the same warnings or the same
  /// error again. A program that does not compile is an input error in the user's own file and line.
  Found get(const ProgramSpec& spec, Diagnostics& warnings);
  /// The next `get` of each spec reads its files again, and builds if they have changed.
  void expect_edits();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Equal for two specs that give the same program while their files stay as they are.
std::string program_key(const ProgramSpec& spec);

}  // namespace clpipe::core
