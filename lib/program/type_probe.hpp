#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/function_ref.hpp"
#include "device/device.hpp"
#include "program/disk_cache.hpp"
#include "program/struct_sample.hpp"
#include "source/gathered.hpp"

namespace clpipe::core {

/// Asks the compiler about the types of one source, by running a kernel that is appended to it.
class TypeProbe {
 public:
  /// Answers are cached under `key`, which stands for the source and the compiler. All three references must
  /// outlive this.
  TypeProbe(Device& device, const GatheredSource& source, const DiskCache& cache, std::string key)
      : device_(device), source_(source), cache_(cache), key_(std::move(key)) {}

  /// Completes each parameter. Nothing is compiled if all their types are built in.
  void resolve(std::vector<Signature>& signatures) const;

  /// How the struct of `parameter` differs from `declared`. Fields of one name are compared with each other.
  /// If there are others and the sizes agree, all scalars are compared by offset and type.
  std::optional<std::string> field_mismatch(const Parameter& parameter, const Type& declared) const;

 private:
  /// The value of each constant expression; empty for one that does not compile.
  using Answers = std::vector<std::optional<uint64_t>>;
  Answers ask(const std::vector<std::string>& questions) const;
  std::vector<uint64_t> run(std::vector<std::string> questions) const;
  /// The layout of the parameter's struct, with `prelude` before the source. It is empty if the compiler
  /// refuses the samples.
  SampledLayout sample(const Parameter& parameter, const std::string& prelude) const;
  /// The numbers that the disk cache has for `request`. If it has none, they are computed and stored.
  std::vector<uint64_t> cached(const std::vector<std::string>& request,
                               FunctionRef<std::vector<uint64_t>()> compute) const;

  Device& device_;
  const GatheredSource& source_;
  const DiskCache& cache_;
  std::string key_;
};

}  // namespace clpipe::core
