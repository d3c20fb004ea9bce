#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "pipeline/model.hpp"

namespace clpipe::core {

struct LoadedFile {
  /// One for each document that could be read, the broken ones too.
  std::vector<std::shared_ptr<const Pipeline>> pipelines;
  /// The file is a pipeline, perhaps a broken one, or does not parse. A folder's other files are passed over.
  bool is_runnable = true;
};

/// Neither throws for a mistake: each goes to `diagnostics`, and loading goes on.
LoadedFile load_file(const std::filesystem::path& path, Diagnostics& diagnostics);
/// `path` names the text in messages, and is what its paths are relative to.
LoadedFile load_text(std::string text, const std::filesystem::path& path, Diagnostics& diagnostics);

/// The JSON Schema of the pipeline file.
std::string pipeline_schema();

}  // namespace clpipe::core
