#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time_limit.hpp"
#include "device/device_info.hpp"
#include "expand/case.hpp"

namespace clpipe::core {

/// A file that a case reads or writes, or a family of files whose names depend on a loop's variable.
struct NamedFile {
  enum class Role : uint8_t {
    /// Kernel source, or a header.
    kernel,
    /// Values that `--update` must not replace.
    data,
    /// The whole of an `equals`, which `--update` may replace.
    expected,
    /// The same in a case with `xfail`, which may read it but has no values for it.
    reference,
    saved,
  };

  Role role = Role::data;
  /// A real path. For a family it stops at the first part that is unknown, and `suffix` follows the last.
  std::string path;
  std::optional<std::string> suffix;
  /// An unknown part took too long to evaluate, so it may be any text, not only a number.
  bool is_unbounded = false;
  /// False if a `when` around it is known not to hold.
  bool may_be_used = true;

  bool matches(const std::string& real_path) const;
  bool may_overlap(const NamedFile& other) const;
  /// The paths of those that exist.
  std::vector<std::string> existing() const;
};

/// The files that the cases of one pipeline name, as far as that can be told without running them.
class CaseFiles {
 public:
  /// The arguments must outlive it. `device` may be null.
  CaseFiles(const Pipeline& pipeline, const DeviceInfo* device, TimeLimit& limit);

  bool saves() const;
  /// Whether its cases may name different files.
  bool vary() const { return vary_; }
  std::vector<NamedFile> of(const Case& chosen);

 private:
  struct Mention {
    NamedFile::Role role;
    const PathSpec* path;
    /// Whose substitutions the path sees, or null.
    const KernelDecl* kernel = nullptr;
    std::vector<const Expression*> conditions;
  };
  class Evaluator;

  void add(const DataSpec& data, NamedFile::Role role);
  void add_module(const DataSpec::Python& python);
  void add(const std::vector<CheckSpec>& checks);
  void add(const std::vector<StepSpec>& steps);
  /// Puts the mentions from `first` on under a `when`.
  void add_condition(const std::optional<Expression>& when, size_t first);
  std::optional<NamedFile> resolve(const Mention& mention, Evaluator& evaluator);
  void add_headers(const KernelDecl& kernel, Evaluator& evaluator, std::vector<NamedFile>& files);

  const DeviceInfo* device_;
  TimeLimit& limit_;
  std::vector<Mention> mentions_;
  /// The paths of references, which the pipeline spells as modules.
  std::list<PathSpec> modules_;
  bool vary_ = false;
  /// Answers that took a look at the disk: by path as spelled, and by `program_key`.
  std::map<std::string, std::string> real_paths_;
  std::map<std::string, std::vector<NamedFile>> headers_;
};

}  // namespace clpipe::core
