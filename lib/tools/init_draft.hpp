#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "program/cache.hpp"
#include "tools/bare_source.hpp"

namespace clpipe::core {

struct DraftOptions {
  /// With paths as the pipeline is to spell them.
  BareSource source;
  /// The defines that the user did not give.
  std::set<std::string> guessed;
  /// Checks compare against files.
  bool golden = false;
};

/// The text of a pipeline that runs each kernel of `program` once, on memory of its own.
std::string draft_pipeline(BuiltProgram& program, const DraftOptions& options);

}  // namespace clpipe::core
