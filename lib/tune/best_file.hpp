#pragma once

#include <string>
#include <vector>

#include "device/device_info.hpp"
#include "expand/case.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// The best case of one search.
struct Winner {
  Case chosen;
  const SearchResult* search = nullptr;
  const CaseResult* result = nullptr;
  const DeviceInfo* device = nullptr;
};

/// Throws unless the name ends as that of a YAML file, a JSON file or a C header does, or if a pipeline has
/// it.
void check_best_path(const std::string& path);

/// The text for `--best`, in the format that the path's ending names.
std::string best_file_text(const std::string& path, const std::vector<Winner>& winners);

}  // namespace clpipe::core
