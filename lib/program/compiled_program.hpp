#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "program/library.hpp"
#include "program/record.hpp"
#include "program/type_probe.hpp"

namespace clpipe::core {

/// A source made ready for one device, from the disk cache if it is there.
class CompiledProgram final : public BuiltProgram {
 public:
  /// A source that does not compile is an input error.
  CompiledProgram(Device& device, ProgramSource source, const DiskCache& cache);

  bool was_compiled() const { return was_compiled_; }
  const std::vector<Diagnostic>& warnings() const { return warnings_; }

  const ProgramSource& source() const override { return source_; }
  const std::vector<Signature>& signatures() const override { return signatures_; }
  std::unique_ptr<Kernel> make_kernel(const Signature& signature) override;
  std::optional<std::string> struct_mismatch(const Parameter& parameter, const Type& declared) override;
  bool keeps_state() const override { return keeps_state_; }

 private:
  ProgramRecord load_or_compile(Device& device);
  ProgramRecord compile(Device& device);
  void adopt(std::vector<Signature> signatures);

  ProgramSource source_;
  DiskCache cache_;
  std::string key_;
  TypeProbe probe_;
  std::unique_ptr<Program> program_;
  bool was_compiled_ = false;
  bool keeps_state_ = false;
  std::vector<Diagnostic> warnings_;
  std::vector<Signature> signatures_;
  /// By the name that the source spells.
  std::map<std::string, std::string> compilers_names_;
  struct Comparison {
    std::string type_name;
    Type declared;
    std::optional<std::string> mismatch;
  };
  std::vector<Comparison> comparisons_;
};

}  // namespace clpipe::core
