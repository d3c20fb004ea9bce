#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "expand/sweep_request.hpp"
#include "pipeline/load.hpp"

namespace clpipe::core {

/// A file or a folder that the user names; or text, and the path that it goes by.
struct PipelineSource {
  std::string path;
  std::optional<std::string> text;
};

struct PipelineFile {
  std::string path;
  std::string text;
  /// Of its text and of the files that it includes.
  std::string digest;
  /// The paths of those files.
  std::vector<std::string> includes;
};

/// One YAML document of a file, or what stands for a file or a part of one that could not be read.
struct Document {
  /// Into `Documents::files`, and into that file's pipelines.
  size_t file = 0;
  size_t index = 0;
  /// Null if it could not be read.
  std::shared_ptr<const Pipeline> pipeline;
  /// The loader's errors and warnings.
  std::vector<Diagnostic> diagnostics;
  bool broken = false;
  /// No other in its file has it.
  std::string name;
  /// `path:` if another file has a document of that name. It goes before the ids.
  std::string qualifier;
};

/// The pipelines of a run, loaded.
struct Documents {
  std::vector<PipelineFile> files;
  std::vector<Document> documents;
};

/// It throws for no mistake: each is kept with its document. Texts come after files.
Documents load_documents(const std::vector<PipelineSource>& sources);

PipelineFile describe_file(std::string path, std::string text, const LoadedFile& loaded);

/// Throws if no pipeline has an override's name, unless a broken one might have.
void require_declared(const Documents& loaded, const std::vector<Override>& overrides);

}  // namespace clpipe::core
