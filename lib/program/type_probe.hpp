#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "program/disk_cache.hpp"
#include "program/gathered.hpp"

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

  /// How the fields of the source's struct `type_name` differ from those of `declared`.
  std::optional<std::string> field_mismatch(const std::string& type_name, const Type& declared) const;

 private:
  /// The value of each constant expression; empty for one that does not compile.
  using Answers = std::vector<std::optional<uint64_t>>;
  Answers ask(const std::vector<std::string>& questions) const;
  std::vector<uint64_t> run(std::vector<std::string> questions) const;

  Device& device_;
  const GatheredSource& source_;
  const DiskCache& cache_;
  std::string key_;
};

}  // namespace clpipe::core
