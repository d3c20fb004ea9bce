#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "formats/codecs.hpp"
#include "formats/table.hpp"

namespace clpipe::core {
namespace {

/// How much of a file is looked at to tell its format. A zip archive's end record lies this near its end.
constexpr size_t sample_bytes = size_t{65} << 10;

/// The length of the PGM or PPM header that `bytes` start with, or 0: `P5`, the width, the height and the
/// largest value, with blanks and comments between them and one blank after.
size_t netpbm_header_length(std::string_view bytes) {
  constexpr std::string_view blanks = " \t\r\n";
  if (bytes.size() < 2 || bytes[0] != 'P' || std::string_view("2356").find(bytes[1]) == bytes.npos) return 0;
  size_t end = 2;
  for (int field = 0; field < 3; ++field) {
    size_t start = bytes.find_first_not_of(blanks, end);
    while (start != bytes.npos && bytes[start] == '#')
      start = bytes.find_first_not_of(blanks, bytes.find('\n', start));
    end = bytes.find_first_not_of("0123456789", start);
    if (end == bytes.npos || end == start || blanks.find(bytes[end]) == bytes.npos) return 0;
  }
  return end + 1;
}

/// Whether `text` has several numbers, and rows of them make up at least half of it, comments aside.
bool is_table_text(std::string text) {
  const auto is_binary = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\r' && c != '\n'; };
  // The few bytes of one raw value spell `1 23` too easily.
  if (std::ranges::any_of(text, is_binary) || (text.size() < 8 && !text.ends_with('\n'))) return false;
  if (text.size() == sample_bytes) text.erase(text.find_last_of(" \t\r\n,;") + 1);
  std::ranges::replace(text, '\r', '\n');
  size_t numbers = 0;
  size_t number_bytes = 0;
  size_t other_bytes = 0;
  for (const std::string_view line : split(without_byte_order_mark(text), '\n')) {
    const Row row = line.substr(0, line.find('#'));
    const size_t count = count_numbers(row);
    numbers += count;
    (count > 0 ? number_bytes : other_bytes) += row.size();
  }
  return numbers > 1 && number_bytes >= other_bytes;
}

/// Refuses a file that is plainly in another format, unless it is read as bytes. A picture's header only
/// draws a warning.
void check_is_raw(const FileRequest& request, const InputFile& file) {
  const std::string start = file.text({0, sample_bytes});
  const std::string otherwise = "if its bytes are meant as they are, add 'format: raw'";
  if (const size_t header = netpbm_header_length(start); header > 0 && request.warn) {
    request.warn(
        fmt::format("'{}' is a PGM or PPM picture, and its header is read as pixels", request.path.string()),
        {start[1] < '5' ? "its pixels are text: convert it to PNG"
                        : fmt::format("to skip the header, add 'offset: {}'", header),
         otherwise});
    return;
  }
  if (request.type->size() == 1) return;
  const auto refuse = [&](std::string_view kind, std::string_view cure) {
    fail_file(request,
              fmt::format("is {}, but would be read as raw {} values; {}", kind, request.type->name(), cure),
              {otherwise});
  };
  if (start.starts_with("\x93NUMPY")) refuse("a NumPy array", "add 'format: npy'");
  if (start.starts_with("\x89PNG\r\n\x1a\n")) refuse("a PNG picture", "add 'format: png'");
  if (start.starts_with("PK\3\4") &&
      file.text({file.size() - start.size(), file.size()}).find("PK\5\6") != std::string::npos) {
    refuse("a zip archive, such as a .npz file", "add 'format: npz', or unpack it");
  }
  if (is_table_text(start)) refuse("a text of numbers", "add 'format: table'");
}

/// How many elements of a raw file of `size` bytes are asked for.
uint64_t raw_count(const FileRequest& request, uint64_t size) {
  const Type& type = *request.type;
  const uint64_t offset = request.offset.value_or(0);
  if (offset > size) {
    fail_file(request, fmt::format("has {}, so offset {} is past its end", counted(size, "byte"), offset));
  }
  const uint64_t rest = size - offset;
  const auto refuse = [&](const std::string& problem) {
    std::vector<std::string> notes;
    if (!request.offset && !request.count) {
      notes.emplace_back(
          "it is read as raw bytes: 'offset' and 'count' pick a part, and 'format' names another layout");
    }
    fail_file(request,
              fmt::format("has {}{}, {}", counted(rest, "byte"),
                          offset > 0 ? fmt::format(" after offset {}", offset) : "", problem),
              notes);
  };
  const auto elements = [&](uint64_t count) {
    return fmt::format("{} of {} ({} each)", counted(count, "element"), type.name(),
                       counted(type.size(), "byte"));
  };
  const uint64_t count = request.count.value_or(rest / type.size());
  const bool whole = request.count || rest % type.size() == 0;
  if (count > rest / type.size()) refuse("too few for " + elements(count));
  if (request.shape && (count != request.shape->count() || !whole)) {
    const std::string needed =
        "shape " + request.shape->to_string() + " takes " + elements(request.shape->count());
    if (request.count) fail_file(request, fmt::format("is read with count {}, but {}", count, needed));
    refuse("but " + needed);
  }
  if (!whole)
    refuse(fmt::format("not a whole number of {} elements ({} each)", type.name(),
                       counted(type.size(), "byte")));
  return count;
}

}  // namespace

StoredArray open_raw(const FileRequest& request) {
  const auto file = std::make_shared<const InputFile>(request);
  const Type& type = *request.type;
  if (!request.is_format_stated && !request.offset && !request.count) check_is_raw(request, *file);
  const uint64_t count = raw_count(request, file->size());
  const uint64_t offset = request.offset.value_or(0);
  return {type, request.shape.value_or(Shape{count}), RecordLayout::as_on_device(type),
          bytes_in_file(file, {offset, offset + count * type.size()})};
}

}  // namespace clpipe::core
