#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"
#include "source/gathered.hpp"

namespace clpipe::core {

/// A message of the compiler that names a place.
struct LogEntry {
  enum class Kind : uint8_t { error, warning, note };

  Kind kind = Kind::error;
  std::string file;
  size_t line = 0;
  size_t column = 0;
  std::string message;
};

/// Reads Clang's `file:1:2: error: text` and PoCL's `error: file:1:2: text`.
std::vector<LogEntry> read_build_log(std::string_view log);

/// The warnings about the user's own lines. What a driver says of itself is left out.
std::vector<Diagnostic> build_warnings(const GatheredSource& source, std::string_view log);

/// The first error of a failed build, with the later ones as its notes.
Diagnostic build_error(const GatheredSource& source, std::string_view log, bool bad_options);

}  // namespace clpipe::core
