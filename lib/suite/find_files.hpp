#pragma once

#include <string>
#include <system_error>
#include <vector>

namespace clpipe::core {

struct FoundFile {
  std::string path;
  /// The user named it, rather than its folder.
  bool is_named = false;
  /// For a folder that cannot be listed.
  std::error_code failure;
};

/// Each file once, in the order of `paths` and by name within a folder. A folder gives its `*.yaml` and
/// `*.yml` at any depth, but for hidden files and folders and links to folders.
std::vector<FoundFile> find_pipeline_files(const std::vector<std::string>& paths);

}  // namespace clpipe::core
