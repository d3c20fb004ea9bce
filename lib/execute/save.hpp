#pragma once

#include <filesystem>

#include "execute/workspace.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// Writes a region to a file, whole or not at all. With `stage`, the file keeps its hidden name.
WrittenFile write_region(Workspace& workspace, const RegionFormula& source, const Region& region,
                         const std::filesystem::path& path, FileFormat format, bool stage);

}  // namespace clpipe::core
