#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "execute/workspace.hpp"
#include "formats/data_file.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// Gives a region's elements to `sink`, packed, piece by piece.
void give_elements(Workspace& workspace, const RegionFormula& source, const Region& region, ChunkSink sink);
/// A region's elements, packed, all at once.
std::vector<std::byte> packed_elements(const RegionFormula& formula, const Region& region, Context& context);

/// Writes an array to a file, whole or not at all. With `stage`, the file keeps its hidden name.
WrittenFile write_array(Workspace& workspace, const Type& type, const Shape& shape,
                        FunctionRef<void(ChunkSink)> elements, const std::filesystem::path& path,
                        FileFormat format, bool stage);
/// The same for the region or the archive of a `save` step.
WrittenFile write_saved(Workspace& workspace, const SaveStep& save, const std::filesystem::path& path,
                        bool stage);

}  // namespace clpipe::core
