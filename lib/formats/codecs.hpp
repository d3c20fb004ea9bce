#pragma once

#include <filesystem>

#include "formats/stored_array.hpp"

namespace clpipe::core {

// A reader and a writer for each file format; data_file.cpp chooses among them. A new format needs a value of
// FileFormat, these two functions in a source file of its own, and a case in data_file.cpp.

/// The arguments of `encode_data_file`: `produce` supplies the elements, and `out` takes the file's bytes.
struct EncodeRequest {
  const std::filesystem::path& path;
  const Type& type;
  const Shape& shape;
  FunctionRef<void(ChunkSink)> produce;
  ChunkSink out;

  void write(std::string_view text) const { out(std::as_bytes(std::span(text))); }
};

StoredArray open_npy(const FileRequest& request, const std::shared_ptr<const InputFile>& file);
void encode_npy(const EncodeRequest& request);

/// npz_writer.hpp has the writer, which takes several arrays.
std::unique_ptr<DataFile> open_npz(const FileRequest& request);

StoredArray open_png(const FileRequest& request);
void encode_png(const EncodeRequest& request);

/// Raw files and tables do not state a type, so the request must have one.
StoredArray open_raw(const FileRequest& request);
StoredArray open_table(const FileRequest& request);
/// For a request with `skip` or `count`.
StoredArray open_table_part(const FileRequest& request);
void encode_table(const EncodeRequest& request);

}  // namespace clpipe::core
