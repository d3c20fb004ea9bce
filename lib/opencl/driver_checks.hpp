#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clpipe::core {

// Finds faults of an OpenCL installation that neither the loader nor the driver explains.

constexpr std::string_view pocl_platform = "Portable Computing Language";

/// The .icd files that the loader reads. OCL_ICD_VENDORS may name a folder of them, or one.
std::vector<std::filesystem::path> icd_files();

/// A sentence for each registered driver whose library cannot be loaded, with the dynamic loader's reason.
/// The OpenCL loader passes over those in silence.
std::vector<std::string> unloadable_drivers();

/// A sentence, if PoCL's cache folder is unwritable or has no room for one compile. PoCL makes the folder
/// as it starts, so one that is missing is no problem, unless `makes_folder` is set and that fails.
std::optional<std::string> pocl_cache_problem(bool makes_folder = false);

}  // namespace clpipe::core
