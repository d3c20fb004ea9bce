#pragma once

#include <filesystem>

#include "execute/workspace.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// Writes a region to a file, whole or not at all. With `stage`, the file keeps its hidden name.
WrittenFile write_region(Workspace& workspace, const RegionFormula& source, const Region& region,
                         const std::filesystem::path& path, FileFormat format, bool stage);
/// The same for the region or the archive of a `save` step.
WrittenFile write_saved(Workspace& workspace, const SaveStep& save, const std::filesystem::path& path,
                        bool stage);

}  // namespace clpipe::core
