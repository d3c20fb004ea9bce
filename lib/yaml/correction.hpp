#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/source.hpp"

namespace clpipe::core {

/// A change that corrects a file: `text` in place of the bytes from `begin` to `end`.
struct Edit {
  size_t begin = 0;
  size_t end = 0;
  std::string text;
};

/// A note that shows a line with `edits` made. They are in order and do not overlap.
std::string corrected_line(const SourceFile& file, const std::vector<Edit>& edits);
/// `text` as a quoted YAML scalar on one line.
std::string in_quotes(std::string_view text);
/// The start of a user's text, short enough for a message.
std::string abridged(std::string_view text);

}  // namespace clpipe::core
