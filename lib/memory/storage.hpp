#pragma once

#include <cstddef>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/function_ref.hpp"
#include "device/device.hpp"
#include "memory/queues.hpp"
#include "memory/range_set.hpp"

namespace clpipe::core {

struct StorageSpec {
  std::string name;
  Type type;
  Shape shape;
  std::optional<ImageValues> image;
  /// Bytes to keep on each side of the device's copy; a multiple of the device's alignment.
  size_t guard = 0;
  /// As in ImageFormat.
  bool layers = false;
};

/// The bytes behind a buffer's name. Each of them is valid on the host, on the device or on both, and moves
/// only when the side that lacks it asks. On a device that shares the host's memory there is one copy, which
/// the two sides take turns at. Commands go to the selected queue.
class Storage {
 public:
  /// Where a command finds some of the bytes.
  struct Place {
    Buffer* buffer = nullptr;
    /// Of the first byte asked for, within `buffer`.
    size_t offset = 0;
    /// What the command counts as touching.
    Range touched;
  };

  /// Allocates nothing yet. A size that the device cannot hold is found when it is first needed there.
  Storage(Device& device, Queues& queues, StorageSpec spec);
  Storage(const Storage&) = delete;
  ~Storage();

  const StorageSpec& spec() const { return spec_; }
  size_t size() const { return size_; }
  Range all() const { return {0, size_}; }
  bool is_shared() const { return shared_; }
  /// Whether the host can read those bytes with no transfer and no wait.
  bool is_on_host(Range bytes) const;

  // The host's side. Each returns the address of byte 0.
  const std::byte* read(Range bytes);
  /// The caller changes some of `bytes` before the next call.
  std::byte* modify(Range bytes);
  /// The caller sets all of `bytes` before the next call.
  std::byte* overwrite(Range bytes);
  /// Makes the next `read` look at the device's copy, if a kernel has been given it since the last time.
  void distrust_host_copy();

  // The device's side.
  /// Brings the device's copy up to date.
  void send() {
    if (!sent_) send_now();
  }
  /// A loop that slides a window along the buffer must not keep every part. Call this before asking for the
  /// places of a command. Those from before it may be gone.
  void limit_parts() {
    if (parts_.size() + image_views_.size() >= most_parts) renew_parts();
  }
  /// A buffer that starts at `bytes.begin`, which is aligned, for a kernel. Call `send` first.
  Place argument(Range bytes) {
    return buffer_ && bytes.size() == size_ && spec_.guard == 0 ? Place{buffer_.get(), 0, bytes}
                                                                : make_argument(bytes);
  }
  /// The same bytes, which are not empty, as a 1D image.
  Buffer& image_view(Range bytes);
  /// For a fill, a copy or a transfer. Call `send` first, unless the command sets all of `bytes`.
  Place place(Range bytes);
  History& history() { return history_; }
  Touch touch(Range bytes, bool writes) { return {&history_, bytes, writes, spec_.name}; }
  /// A kernel has been given `bytes`, or a command has written them.
  void note_device_use(Range bytes, bool writes) {
    lent_ = true;
    if (writes && !host_all_stale_) note_device_write(bytes);
  }

  /// Not for an image.
  void fill_on_device(Range bytes, std::span<const std::byte> pattern, bool records_event);
  /// These keep no copy on the host. They are for neither an image nor shared memory.
  void stream_in(Range bytes, FunctionRef<void(size_t, std::span<std::byte>)> produce);
  void stream_out(Range bytes, FunctionRef<void(size_t, std::span<const std::byte>)> consume);

  /// Some bytes of a storage that the host is about to read.
  struct Wanted {
    Storage* storage = nullptr;
    Range bytes;
  };
  /// Drains the only queue. The same wait brings a few small ones of `wanted` to the host, from the device's
  /// copy as after `distrust_host_copy`.
  static void drain_and_fetch(Queues& queues, std::span<const Wanted> wanted);

  /// The device's buffer with its guard zones, which nothing else here touches.
  Buffer& with_guards() { return device_buffer(); }

 private:
  static constexpr size_t most_parts = 256;

  std::byte* host();
  Buffer& device_buffer();
  Place make_argument(Range bytes);
  Buffer& part(Range bytes);
  void renew_parts();
  void release_parts();
  std::vector<Range> missing_on_host(Range bytes);
  void note_fetched(Range bytes);
  void send_now();
  void note_device_write(Range bytes);
  void upload(Range bytes, FunctionRef<void(size_t, std::span<std::byte>)> produce);
  void set_mapped(bool mapped);
  /// Follows an upload or an unmap, neither of which has finished when its call returns.
  void finish_handover();

  Device& device_;
  Queues& queues_;
  StorageSpec spec_;
  size_t size_;
  /// See DeviceInfo::small_buffer.
  bool small_;
  bool shared_;

  std::shared_ptr<std::byte> host_;
  std::unique_ptr<Buffer> buffer_;
  /// In the order that they were made.
  std::vector<std::pair<Range, std::unique_ptr<Buffer>>> parts_;
  std::vector<std::pair<Range, std::unique_ptr<Buffer>>> image_views_;
  History history_;

  RangeSet host_stale_;
  RangeSet device_stale_;
  bool host_all_stale_ = false;
  /// The device's buffer exists, is up to date and is not mapped.
  bool sent_ = false;
  bool mapped_ = false;
  /// Shared memory has been read in place since the device's last turn, so the host may look without mapping.
  bool read_in_place_ = false;
  bool lent_ = false;
};

}  // namespace clpipe::core
