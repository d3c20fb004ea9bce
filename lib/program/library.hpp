#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "device/device.hpp"
#include "program/sources.hpp"

namespace clpipe::core {

class BuiltProgram {
 public:
  virtual ~BuiltProgram() = default;

  virtual const ProgramSource& source() const = 0;
  /// The user's kernels only, in the order of the source.
  virtual const std::vector<Signature>& signatures() const = 0;
  virtual std::unique_ptr<Kernel> make_kernel(const Signature& signature) = 0;
  /// How the struct of `parameter` differs from `declared`, in size or in the offset or type of a field,
  /// nested ones too; empty if it does not. Answers are remembered.
  virtual std::optional<std::string> struct_mismatch(const Parameter& parameter, const Type& declared) = 0;
  /// It has program-scope variables, so it serves one run of one case.
  virtual bool keeps_state() const = 0;
};

/// Builds programs for one device, and keeps a bounded number of them in memory and on disk.
class ProgramLibrary {
 public:
  struct Found {
    std::shared_ptr<BuiltProgram> program;
    /// It was compiled from source by this call.
    bool compiled = false;
  };

  ProgramLibrary(Device& device, bool use_disk_cache);
  ~ProgramLibrary();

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
