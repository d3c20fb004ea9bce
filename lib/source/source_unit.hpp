#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/source.hpp"

namespace clpipe::core {

constexpr uint64_t largest_source = uint64_t{64} << 20;

/// A kernel file, a header or an inline source.
class SourceUnit {
 public:
  /// A file that is unreadable, or is not text, is an input error.
  static SourceUnit from_file(const std::filesystem::path& path, const Location& named_at);
  static SourceUnit from_inline(const SourceText& text, const std::filesystem::path& pipeline);

  /// What `#line` calls it.
  const std::string& name() const { return name_; }
  /// Where its `#include`s are sought first.
  const std::filesystem::path& folder() const { return folder_; }
  /// Unwrapped, and with nothing in its comments that a driver could trip on.
  const std::string& text() const { return text_; }
  /// That text with its comments blanked.
  const std::string& code() const { return code_; }

  /// In the user's file. `part` is a view of `code()`.
  Location place(std::string_view part) const;
  /// The word at a line and byte column, both from 1.
  Location place(size_t line, size_t column) const;

 private:
  SourceUnit(std::string name, std::filesystem::path folder, SourceText source, bool is_inline);

  std::string name_;
  std::filesystem::path folder_;
  Location origin_;
  /// For inline text, which YAML has unquoted or unindented.
  std::vector<uint32_t> file_offsets_;
  std::string text_;
  std::string code_;
};

}  // namespace clpipe::core
