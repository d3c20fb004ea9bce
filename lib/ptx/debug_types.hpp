#pragma once

#include "device/signature.hpp"
#include "ptx/debug_info.hpp"

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clpipe::core {

/// Describes the parameters and variables of CUDA C++ with clpipe's types.
class DebugTypes {
 public:
  explicit DebugTypes(const std::vector<PtxItem>& module) : entries_(read_debug_info(module)) {}

  /// The function or the variable that has this name in the module; or null.
  const DebugEntry* find(DebugEntry::Tag tag, std::string_view linkage_name) const;
  /// Only those that have names.
  std::vector<Parameter> parameters_of(const DebugEntry& function) const;
  /// A pointer to the variable's elements.
  Parameter pointer_to(const DebugEntry& variable) const;
  bool is_const(const DebugEntry& variable) const { return resolve(variable.type, true).is_const; }

 private:
  /// A type with its aliases and qualifiers taken off.
  struct Resolved {
    /// Null for `void`.
    const DebugEntry* entry = nullptr;
    /// The first name on the way.
    std::string name;
    bool is_const = false;
    /// The elements of the arrays that were taken off too, if there were any.
    std::optional<uint64_t> count;
  };

  Resolved resolve(uint64_t key, bool through_arrays) const;
  void describe(const Resolved& type, Parameter& parameter) const;
  void list_slots(const DebugEntry& type, const std::string& path, size_t offset,
                  std::vector<Slot>& slots) const;

  std::map<uint64_t, DebugEntry> entries_;
};

}  // namespace clpipe::core
