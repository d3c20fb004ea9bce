#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace clpipe::core {

/// Text that messages can point into: a file, or something typed on the command line.
class SourceFile {
 public:
  SourceFile(std::string path, std::string text);

  const std::string& path() const { return path_; }
  const std::string& text() const { return text_; }

  /// Lines count from 1.
  size_t line_count() const { return line_starts_.size(); }
  size_t line_of(size_t offset) const;
  size_t line_start(size_t line) const { return line_starts_[line - 1]; }
  /// Without its line end.
  std::string_view line_text(size_t line) const;

 private:
  std::string path_;
  std::string text_;
  std::vector<uint32_t> line_starts_;
};

/// A run of bytes in a SourceFile. One with no file means "nowhere in particular".
struct Location {
  std::shared_ptr<const SourceFile> file;
  uint32_t offset = 0;
  uint32_t length = 0;

  /// From 1, or 0 with no file. Columns count characters, not bytes.
  size_t line() const;
  size_t column() const;
  std::string path() const { return file ? file->path() : std::string(); }
  /// `file:line`.
  std::string brief() const;
  /// From the start of this one to the end of `last`.
  Location through(const Location& last) const;
};

/// A value and the place that spells it. The two differ where there are quotes, escapes or folded lines.
struct SourceText {
  std::string text;
  Location where;

  /// Text that is not from a file. `origin`, such as `-p n`, stands for the file's name in messages.
  static SourceText standalone(std::string origin, std::string text);

  /// The file offset of each byte of `text`, and one more for its end.
  std::vector<uint32_t> file_offsets() const;
};

}  // namespace clpipe::core
