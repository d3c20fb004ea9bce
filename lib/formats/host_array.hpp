#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "data/number.hpp"
#include "formats/data_file.hpp"

namespace clpipe::core {

/// A region of a buffer in host memory, or one number, to be written as a NumPy array.
struct HostArray {
  Type type;
  Region region;
  /// The address of the buffer's element 0.
  const std::byte* data = nullptr;
  /// Set where the elements are a copy that nothing else keeps.
  std::shared_ptr<const void> owner;
  bool is_boolean = false;

  /// An array of no axes.
  static HostArray of(Number value);

  /// A .npy file is this header, and then the items of all positions in order.
  std::string npy_header() const;
  uint64_t npy_size() const;
  void write_items(Range positions, ChunkSink out) const;
  void write_npy(ChunkSink out) const;
};

}  // namespace clpipe::core
