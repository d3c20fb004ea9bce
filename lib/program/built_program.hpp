#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "device/device.hpp"
#include "source/program_source.hpp"

namespace clpipe::core {

/// A source that its Language has made ready for one device.
class BuiltProgram {
 public:
  virtual ~BuiltProgram() = default;

  virtual const ProgramSource& source() const = 0;
  virtual const std::vector<Diagnostic>& warnings() const = 0;
  /// False if it came from the disk cache.
  virtual bool was_compiled() const = 0;

  /// The user's kernels only, in the order of the source.
  virtual const std::vector<Signature>& signatures() const = 0;
  /// The `__device__` and `__constant__` variables of CUDA C++, each as a pointer to its elements.
  virtual std::span<const Parameter> variables() const { return {}; }
  /// What the compiler said against one of ProgramSpec::name_expressions, if it did.
  virtual std::optional<std::string> objection_to(const std::string& /*name_expression*/) const {
    return std::nullopt;
  }
  /// `signature` is one of `signatures`, perhaps with extra parameters at its end.
  virtual std::unique_ptr<Kernel> make_kernel(const Signature& signature) = 0;
  /// How the struct of `parameter` differs from `declared`, in size or in the offset or type of a field,
  /// nested ones too. It has no value if they agree.
  virtual std::optional<std::string> struct_mismatch(const Parameter& parameter, const Type& declared) = 0;

  /// It has variables that outlive a launch, so it serves one run of one case.
  virtual bool keeps_state() const = 0;
  /// The same program, with those variables as they were at first.
  virtual std::shared_ptr<BuiltProgram> fresh_copy() const = 0;
};

}  // namespace clpipe::core
