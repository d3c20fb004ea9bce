#pragma once

#include <filesystem>
#include <set>
#include <span>

#include "bind/arguments.hpp"
#include "bind/bound_case.hpp"
#include "expand/declarations.hpp"

namespace clpipe::core {

/// The files that earlier `save` steps may write, and that need not exist yet. Kept only with no device.
struct SavedPaths {
  std::set<std::filesystem::path> paths;
  /// Some path depends on a variable or on memory.
  bool has_unknown = false;

  void add(const PathFormula& path, Declarations& declarations);
};

/// Tries whatever is constant in a step that is sure to run, and reports what would stop it. With no device
/// it also opens files and tries the first values of data, which a run would soon do for itself.
void preflight(const Step& step, Declarations& declarations, const SavedPaths& saved);

/// The same for the `init` of each buffer, with no device.
void preflight_memory(Declarations& declarations);

/// Tries the arguments of a launch that is sure to run, where the kernel's signature is not known.
void preflight_unbound(const ArgumentRequest& request, const LaunchStep& launch);

}  // namespace clpipe::core
