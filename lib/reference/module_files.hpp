#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace clpipe::core {

/// The Python files in `folder` that importing `module` may read, relative to that folder. It follows the
/// names on `import` lines, and takes a package whole. It runs no Python.
std::set<std::string> module_files(const std::string& module, const std::filesystem::path& folder);

}  // namespace clpipe::core
