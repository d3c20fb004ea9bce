#include "source/source_unit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {

SourceUnit SourceUnit::from_file(const std::filesystem::path& path, const Location& named_at) {
  const std::string bytes = read_file(path, largest_source, named_at);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    fail_input(named_at, fmt::format("'{}' is UTF-16 text; save it as UTF-8", path.string()));
  }
  if (bytes.starts_with("\x03\x02\x23\x07")) {
    fail_input(named_at, fmt::format("'{}' is a SPIR-V module; give it the extension .spv", path.string()));
  }
  std::string text(without_byte_order_mark(bytes));
  // A compiler ends a line at a lone carriage return, so messages must as well.
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return {path.string(), path.parent_path(), SourceText::standalone(path.string(), std::move(text)), false};
}

SourceUnit SourceUnit::from_inline(const SourceText& text, const std::filesystem::path& pipeline) {
  return {"<inline source>", pipeline.parent_path(), text, true};
}

SourceUnit::SourceUnit(std::string name, std::filesystem::path folder, SourceText source, bool is_inline)
    : name_(std::move(name)),
      folder_(std::move(folder)),
      origin_(source.where),
      file_offsets_(is_inline ? source.file_offsets() : std::vector<uint32_t>()),
      text_(std::move(source.text)) {
  const size_t unclosed = unwrap_raw_strings(text_);
  code_ = without_comments(text_);
  if (unclosed != std::string::npos) {
    fail_input(place(std::string_view(code_).substr(unclosed, 2)), "this raw string is never closed");
  }
  if (const size_t zero = code_.find('\0'); zero != std::string::npos) {
    fail_input(place(std::string_view(code_).substr(zero, 1)),
               "the source holds a zero byte; save it as UTF-8 text");
  }
  // Drivers take a zero byte for the end, and some refuse what is not UTF-8.
  const bool is_utf8 = first_invalid_utf8(text_) == std::string::npos;
  for (size_t k = 0; k < text_.size(); ++k) {
    if (code_[k] == ' ' && (text_[k] == '\0' || (!is_utf8 && (text_[k] & 0x80) != 0))) text_[k] = '.';
  }
}

Location SourceUnit::place(std::string_view part) const {
  const auto offset = static_cast<uint32_t>(part.data() - code_.data());
  return {origin_.file, file_offsets_.empty() ? offset : file_offsets_[offset],
          static_cast<uint32_t>(part.size())};
}

Location SourceUnit::place(size_t line, size_t column) const {
  const size_t last = text_.empty() ? 0 : text_.size() - 1;
  size_t start = 0;
  for (; line > 1 && start < last; --line) start = std::min(text_.find('\n', start), last - 1) + 1;
  const size_t at = std::min({start + std::max<size_t>(column, 1) - 1, text_.find('\n', start), last});
  return place(leading_word(std::string_view(code_).substr(at)));
}

}  // namespace clpipe::core
