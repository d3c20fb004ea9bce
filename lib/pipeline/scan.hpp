#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "pipeline/mistakes.hpp"

namespace clpipe::core {

/// A file made ready for the YAML parser, which stops at its first mistake, explains none, and lets some
/// pass.
struct Scan {
  struct Document {
    size_t begin = 0;
    size_t end = 0;
    bool is_empty = false;
    bool has_mistakes = false;
    /// False if a mistake leaves its structure in doubt.
    bool parses = true;
  };

  /// The file, byte for byte, with `_` in place of each byte of an unquoted value that YAML would take for
  /// its own: a comma inside parentheses, or one that has been reported.
  std::string masked;
  std::vector<Document> documents;
  /// Where the values start whose meaning is lost.
  std::set<size_t> spoiled;
};

/// Reports the traps of YAML's quoting and indentation. A limit that is passed is thrown.
Scan scan_yaml(const std::shared_ptr<const SourceFile>& file, Mistakes& mistakes);

}  // namespace clpipe::core
