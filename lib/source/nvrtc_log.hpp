#pragma once

#include <map>
#include <string>
#include <string_view>

namespace clpipe::core {

struct NvrtcLog {
  /// The messages about the source, as Clang would give them, for `read_build_log`.
  std::string text;
  /// The first error in each name expression that has one.
  std::map<std::string, std::string> objections;
  bool has_source_errors = false;
};

/// Reads NVRTC's messages, each of which is `file(line): error: text`, the source line, and a caret.
NvrtcLog read_nvrtc_log(std::string_view log);

}  // namespace clpipe::core
