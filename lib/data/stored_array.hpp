#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "data/data_file.hpp"
#include "data/input_file.hpp"

namespace clpipe::core {

/// How a file stores one scalar of an element.
struct StoredScalar {
  size_t offset = 0;
  Scalar scalar = Scalar::f32;
  bool big_endian = false;

  bool operator==(const StoredScalar&) const = default;
};

/// How a file stores an element: one scalar for each slot of its type.
struct Record {
  size_t size = 0;
  std::vector<StoredScalar> scalars;

  static Record as_on_device(const Type& type);
  /// The type's own scalars, with no padding.
  static Record packed(const Type& type);
  static Record of_lanes(Scalar scalar, size_t width, bool big_endian);

  bool operator==(const Record&) const = default;
};

/// Copies a range of some bytes to its second argument. Several threads may call it at once.
using ByteSource = std::function<void(Range, std::byte*)>;

/// The part `bytes` of a file, counted from 0.
ByteSource bytes_in_file(std::shared_ptr<const InputFile> file, Range bytes);
/// The `size` bytes that `decode` writes. A large array waits until it is read, since it may first be
/// refused as too large for the device.
ByteSource decoded_bytes(size_t size, std::function<void(std::byte*)> decode);

/// What every format is reduced to: records in row-major order.
struct StoredArray {
  Type type;
  Shape shape;
  Record record;
  ByteSource bytes;
};

std::unique_ptr<DataFile> make_data_file(const FileRequest& request, StoredArray array);

/// Gives `out` the elements of `produce` as records with the type's own scalars, and zeroes between them.
/// Elements that already have that layout pass through with no copy.
void write_records(const Type& type, const Record& record, FunctionRef<void(ChunkSink)> produce,
                   ChunkSink out);

}  // namespace clpipe::core
