#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "formats/data_file.hpp"
#include "formats/input_file.hpp"

namespace clpipe::core {

/// How a file stores one scalar of an element.
struct StoredScalar {
  size_t offset = 0;
  Scalar scalar = Scalar::f32;
  bool big_endian = false;

  bool operator==(const StoredScalar&) const = default;
};

/// How a file lays out one element, its record: one scalar for each slot of its type.
struct RecordLayout {
  size_t size = 0;
  std::vector<StoredScalar> scalars;

  static RecordLayout as_on_device(const Type& type);
  /// The type's own scalars, with no padding.
  static RecordLayout packed(const Type& type);
  static RecordLayout of_lanes(Scalar scalar, size_t width, bool big_endian);

  bool operator==(const RecordLayout&) const = default;
};

/// A source of the range `bytes` of a file. Its offset 0 is the start of that range.
ByteSource bytes_in_file(std::shared_ptr<const InputFile> file, Range bytes);
/// A source of the `size` bytes that `decode` writes. A large array is decoded only when it is read, since it
/// may first be refused as too large for the device.
ByteSource decoded_bytes(size_t size, std::function<void(std::byte*)> decode);

/// What each format's reader returns: the file's records in row-major order, and the type to convert them to.
struct StoredArray {
  Type type;
  Shape shape;
  RecordLayout record;
  ByteSource bytes;
};

/// A DataFile that converts the records to their type as they are read.
std::unique_ptr<DataFile> make_data_file(const FileRequest& request, StoredArray array);

/// Gives `out` the elements of `produce` as records with the type's own scalars, and zeroes between them.
/// Elements that already have that layout pass through with no copy.
void write_records(const Type& type, const RecordLayout& record, FunctionRef<void(ChunkSink)> produce,
                   ChunkSink out);

}  // namespace clpipe::core
