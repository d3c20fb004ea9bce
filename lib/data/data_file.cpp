#include "data/data_file.hpp"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "base/text.hpp"
#include "data/formats.hpp"

namespace clpipe::core {
namespace {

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

StoredArray open_raw(const FileRequest& request) {
  const auto file = std::make_shared<const InputFile>(request);
  const Type& type = *request.type;
  const uint64_t count = raw_count(request, file->size());
  const uint64_t offset = request.offset.value_or(0);
  return {type, request.shape.value_or(Shape{count}), Record::as_on_device(type),
          bytes_in_file(file, {offset, offset + count * type.size()})};
}

StoredArray open_array(const FileRequest& request) {
  const bool raw = request.format == FileFormat::raw;
  if (!raw && (request.offset || request.count)) {
    fail_file(request, "is read whole: 'offset' and 'count' are for raw files",
              {"to read its bytes as they are, add 'format: raw'"});
  }
  if (request.format == FileFormat::npy) return open_npy(request);
  if (request.format == FileFormat::png) return open_png(request);
  if (!request.type) {
    fail_file(request,
              fmt::format("is {}, which does not say what type its values have; give the memory a 'type'",
                          raw ? "a raw file" : "a table"));
  }
  return raw ? open_raw(request) : open_table(request);
}

}  // namespace

FileFormat format_of(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".npy") return FileFormat::npy;
  if (extension == ".png") return FileFormat::png;
  if (extension == ".csv" || extension == ".tsv" || extension == ".txt") return FileFormat::table;
  return FileFormat::raw;
}

std::unique_ptr<DataFile> open_data_file(const FileRequest& request) {
  return make_data_file(request, open_array(request));
}

void encode_data_file(const std::filesystem::path& path, FileFormat format, const Type& type,
                      const Shape& shape, FunctionRef<void(ChunkSink)> produce, ChunkSink out) {
  const Encoding encoding{path, type, shape, produce, out};
  switch (format) {
    case FileFormat::npy: encode_npy(encoding); break;
    case FileFormat::table: encode_table(encoding); break;
    case FileFormat::png: encode_png(encoding); break;
    case FileFormat::raw: write_records(type, Record::as_on_device(type), produce, out); break;
  }
}

}  // namespace clpipe::core
