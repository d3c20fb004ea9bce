#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "device/device_info.hpp"
#include "expand/case.hpp"

namespace clpipe::core {

struct NamedFile {
  /// A file that is the whole of an `equals` is `expected`; any other that gives values is `data`.
  enum class Role : uint8_t { kernel, data, expected, saved };

  Role role = Role::data;
  std::filesystem::path path;
  /// False if a `when` around it is known not to hold.
  bool may_be_used = true;
};

/// The files that a pipeline names, as far as that can be told without running it.
class NamedFiles {
 public:
  /// The pipeline must outlive it.
  explicit NamedFiles(const Pipeline& pipeline);

  /// Whether its cases may name different ones.
  bool vary() const;
  /// A path is left out if it has a mistake, needs a variable, or would be slow to work out.
  std::vector<NamedFile> of(const Case& chosen, const DeviceInfo* device) const;

 private:
  struct Mention {
    NamedFile::Role role;
    const PathSpec* path;
    /// Whose substitutions the path sees, or null.
    const KernelDecl* kernel = nullptr;
    std::vector<const Expression*> conditions;
  };

  void add(const DataSpec& data, NamedFile::Role role);
  void add(const std::vector<CheckSpec>& checks);
  void add(const std::vector<StepSpec>& steps);
  /// Puts the mentions from `first` on under a `when`.
  void add_condition(const std::optional<Expression>& when, size_t first);

  std::vector<Mention> mentions_;
};

}  // namespace clpipe::core
