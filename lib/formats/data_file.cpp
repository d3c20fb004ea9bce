#include "formats/data_file.hpp"

#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "formats/codecs.hpp"

namespace clpipe::core {
namespace {

bool starts_like_zip(const std::filesystem::path& path) {
  std::string start(4, '\0');
  if (std::error_code missing; std::filesystem::is_regular_file(path, missing))
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "PK\3\4" || start == "PK\5\6";
}

StoredArray open_raw_or_explain(const FileRequest& request) try {
  return open_raw(request);
} catch (Error& error) {
  if (!request.is_format_stated && request.type->size() == 1 && has_npz_extension(request.path))
    error.add_note(
        "memory of a one-byte type reads a .npz as raw bytes, unless 'array' names one of its arrays");
  throw;
}

StoredArray open_array(const FileRequest& request) {
  const bool raw = request.format == FileFormat::raw;
  const bool table = request.format == FileFormat::table;
  if (table && request.offset) {
    fail_file(request, "is a table, and 'offset' is for raw files",
              {"'skip' passes over numbers; to read its bytes as they are, add 'format: raw'"});
  }
  if (!raw && !table && (request.offset || request.count)) {
    fail_file(request, "is read whole: 'offset' and 'count' are for raw files",
              {"to read its bytes as they are, add 'format: raw'"});
  }
  if (request.format == FileFormat::npy) return open_npy(request, std::make_shared<const InputFile>(request));
  if (request.format == FileFormat::png) return open_png(request);
  if (!request.type) {
    fail_file(request,
              fmt::format("is {}, which does not say what type its values have; give the memory a 'type'",
                          raw ? "a raw file" : "a table"));
  }
  if (raw) return open_raw_or_explain(request);
  return request.skip || request.count ? open_table_part(request) : open_table(request);
}

}  // namespace

FileFormat format_of(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".npy") return FileFormat::npy;
  if (extension == ".png") return FileFormat::png;
  if (extension == ".csv" || extension == ".tsv" || extension == ".txt") return FileFormat::table;
  return FileFormat::raw;
}

bool has_npz_extension(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".npz";
}

bool names_archive(const FileRequest& request) {
  if (request.is_format_stated) return request.format == FileFormat::npz;
  if (request.array) return true;
  if (!has_npz_extension(request.path) || request.offset || request.count) return false;
  // One-byte memory takes any file's bytes, and a `save` of one region writes raw bytes under this name too.
  return !request.type || (request.type->size() > 1 && starts_like_zip(request.path));
}

std::unique_ptr<DataFile> open_data_file(const FileRequest& request) {
  if (request.skip && request.format != FileFormat::table) {
    fail_file(request, "is not read as a table, and 'skip' is for tables",
              {"if it is text, add 'format: table'; 'offset' passes over the bytes of a raw file"});
  }
  if (names_archive(request)) return open_npz(request);
  if (request.array)
    fail_file(request, "is not read as an archive, so it has no 'array'", {"leave out 'format'"});
  return make_data_file(request, open_array(request));
}

std::unique_ptr<DataFile> open_npy_bytes(const FileRequest& request, const NpyBytes& bytes) {
  const auto copy = [data = bytes.data](Range part, std::byte* out) {
    std::memcpy(out, data.get() + part.begin, part.size());
  };
  return make_data_file(request, open_npy(request, std::make_shared<const InputFile>(bytes.size, copy)));
}

void encode_data_file(const std::filesystem::path& path, FileFormat format, const Type& type,
                      const Shape& shape, FunctionRef<void(ChunkSink)> produce, ChunkSink out) {
  const EncodeRequest request{path, type, shape, produce, out};
  switch (format) {
    case FileFormat::npy: encode_npy(request); break;
    case FileFormat::table: encode_table(request); break;
    case FileFormat::png: encode_png(request); break;
    case FileFormat::npz: fail_input({}, "an archive's arrays need names, as in save: {name: region}");
    case FileFormat::raw: write_records(type, RecordLayout::as_on_device(type), produce, out); break;
  }
}

}  // namespace clpipe::core
