#include "formats/data_file.hpp"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "base/text.hpp"
#include "formats/codecs.hpp"

namespace clpipe::core {
namespace {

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
  const EncodeRequest request{path, type, shape, produce, out};
  switch (format) {
    case FileFormat::npy: encode_npy(request); break;
    case FileFormat::table: encode_table(request); break;
    case FileFormat::png: encode_png(request); break;
    case FileFormat::raw: write_records(type, RecordLayout::as_on_device(type), produce, out); break;
  }
}

}  // namespace clpipe::core
