#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "expand/sweep.hpp"
#include "pipeline/load.hpp"

namespace clpipe::core {

struct SuiteFile {
  std::string path;
  std::string text;
  /// Of its text and of the files that it includes.
  std::string digest;
};

/// One document of a file, or what stands for a file or a part of one that could not be read.
struct SuiteDocument {
  /// Into `Suite::files`, and into that file's pipelines.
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

/// The pipelines that the paths on a command line stand for.
struct Suite {
  std::vector<SuiteFile> files;
  std::vector<SuiteDocument> documents;
};

/// It throws for no mistake: each is kept with its document.
Suite load_suite(const std::vector<std::string>& paths);

std::string digest_of(const std::string& text, const LoadedFile& loaded);

/// Throws if no pipeline has an override's name, unless a broken one might have.
void require_declared(const Suite& suite, const std::vector<Override>& overrides);

}  // namespace clpipe::core
