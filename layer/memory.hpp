#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "capture/recording.hpp"
#include "driver.hpp"
#include "log_writer.hpp"

namespace clpipe::core {

/// One of the program's `cl_mem` objects. It takes over the program's last reference, so that its contents
/// can still be read after the program has released it.
struct TrackedMemory {
  TrackedMemory(cl_mem its_handle, std::shared_ptr<TrackedMemory> its_parent);
  TrackedMemory(const TrackedMemory&) = delete;
  TrackedMemory& operator=(const TrackedMemory&) = delete;
  ~TrackedMemory();

  /// The boxes count from the start of the root: the object itself, or the buffer that it is a view of.
  MemoryBox whole() const;
  MemoryBox span(size_t start, size_t size) const;
  MemoryBox rectangle(const size_t* origin, const size_t* region, size_t row_pitch, size_t slice_pitch) const;
  MemoryBox pixels(const size_t* origin, const size_t* region) const;
  bool holds(const MemoryBox& box) const;
  /// Reads a box of a root from the device, with no gaps. `queue` must be idle, or null to make one.
  cl_int read(const MemoryBox& box, cl_command_queue queue, std::string& bytes) const;
  BytesHash hash_host_memory() const;

  cl_mem handle;
  /// It is retained too, since some drivers refuse a context that the program has released.
  cl_context context;
  /// The root, for a sub-buffer or an image that lies in a buffer; `offset` is its place there.
  std::shared_ptr<TrackedMemory> parent;
  size_t offset = 0;
  RecordedMemory layout;
  cl_mem_flags flags = 0;
  cl_channel_order channel_order = 0;
  /// Why no pipeline can stand for it, if none can.
  std::string obstacle;
  size_t references = 1;
  /// The parts that are mapped for writing, by the pointer that the program got.
  std::multimap<void*, MemoryBox> write_maps;

  // The rest is the state of a root.

  /// Its number in the log, once it is there.
  std::optional<uint64_t> number;
  /// It holds something that the log does not explain, so it must be read before a recorded command uses it.
  bool is_stale = false;
  /// A recorded launch or copy has had it.
  bool is_computed = false;
  /// It is due for a check of the layer's own.
  bool is_unchecked = false;
  size_t open_write_maps = 0;
  /// For a buffer in the program's own memory, which the program may change or free with no call: that
  /// memory, and its hash and contents when the device was last idle. A command that uses the buffer clears
  /// those two.
  const char* host = nullptr;
  std::optional<BytesHash> idle_hash;
  std::optional<std::string> idle_contents;
};

/// A box of a root. With no memory, it is of an object that the layer never saw being made.
struct MemoryPart {
  std::shared_ptr<TrackedMemory> root;
  MemoryBox box;
};

}  // namespace clpipe::core
