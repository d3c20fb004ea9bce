#pragma once

#include <filesystem>

#include "data/stored_array.hpp"

namespace clpipe::core {

// The formats behind data_file.hpp, a source file each.

/// Elements on their way to a file.
struct Encoding {
  const std::filesystem::path& path;
  const Type& type;
  const Shape& shape;
  FunctionRef<void(ChunkSink)> produce;
  ChunkSink out;

  void write(std::string_view text) const { out(std::as_bytes(std::span(text))); }
};

StoredArray open_npy(const FileRequest& request);
void encode_npy(const Encoding& encoding);

StoredArray open_png(const FileRequest& request);
void encode_png(const Encoding& encoding);

/// For these two, the request must have a type.
StoredArray open_raw(const FileRequest& request);
StoredArray open_table(const FileRequest& request);
void encode_table(const Encoding& encoding);

}  // namespace clpipe::core
