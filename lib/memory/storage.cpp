#include "memory/storage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "data/elements.hpp"
#include "memory/host_memory.hpp"

namespace clpipe::core {
namespace {

void copy_bytes(std::byte* to, const std::byte* from, size_t bytes) {
  for_each_share({0, bytes}, 1,
                 [&](Range share) { std::memcpy(to + share.begin, from + share.begin, share.size()); });
}

}  // namespace

Storage::Storage(Device& device, Queues& queues, StorageSpec spec)
    : device_(device),
      queues_(queues),
      spec_(std::move(spec)),
      size_(spec_.shape.count() * spec_.type.size()),
      small_(size_ <= device.info().small_buffer && !spec_.image && spec_.guard == 0),
      shared_(device.info().shares_host_memory && !spec_.image && spec_.guard == 0) {}

Storage::~Storage() { release_parts(); }

std::byte* Storage::host() {
  if (!host_) host_ = allocate_host_memory(size_);
  return host_.get();
}

Buffer& Storage::device_buffer() {
  if (buffer_) return *buffer_;
  if (spec_.image) {
    buffer_ = device_.make_image({spec_.type, spec_.shape, *spec_.image, spec_.layers});
  } else if (shared_) {
    host();
    buffer_ = device_.make_shared_buffer(host_, size_);
  } else {
    buffer_ = device_.make_buffer(size_ + 2 * spec_.guard);
  }
  return *buffer_;
}

Buffer& Storage::part(Range bytes) {
  for (const auto& [covered, made] : parts_) {
    if (covered == bytes) return *made;
  }
  const Range guarded{spec_.guard + bytes.begin, spec_.guard + bytes.end};
  return *parts_.emplace_back(bytes, device_.make_part(device_buffer(), guarded)).second;
}

Buffer& Storage::image_view(Range bytes) {
  for (const auto& [covered, made] : image_views_) {
    if (covered == bytes) return *made;
  }
  // Not every driver can show a part of a buffer as an image. With one queue, the whole serves for its start.
  const bool needs_part = bytes.begin > 0 || queues_.size() > 1;
  const ImageFormat format{.type = spec_.type,
                           .shape = {bytes.size() / spec_.type.size()},
                           .buffer = argument(needs_part ? bytes : all()).buffer};
  return *image_views_.emplace_back(bytes, device_.make_image(format)).second;
}

void Storage::renew_parts() {
  queues_.drain();
  release_parts();
}

void Storage::release_parts() {
  image_views_.clear();
  // NVIDIA's driver crashes unless parts that overlap go in the opposite order to their making.
  while (!parts_.empty()) parts_.pop_back();
}

Storage::Place Storage::make_argument(Range bytes) {
  // An empty buffer with guard zones points at the second of them.
  if (bytes.empty()) return {size_ == 0 && spec_.guard > 0 ? &part({0, 1}) : nullptr};
  if (bytes == all() && spec_.guard == 0) return {&device_buffer(), 0, bytes};
  return {&part(bytes), 0, bytes};
}

Storage::Place Storage::place(Range bytes) {
  limit_parts();
  // Only separate parts may be written at once, so anything else counts as the whole buffer.
  if (queues_.size() > 1 && !spec_.image && bytes.begin % device_.info().alignment == 0)
    return argument(bytes);
  return {&device_buffer(), spec_.guard + bytes.begin, all()};
}

void Storage::set_mapped(bool mapped) {
  if (mapped == mapped_ || !buffer_) return;
  if (mapped) queues_.wait_on_host(history_);
  queues_.submit({Submission::Sort::mapping}, {},
                 [&](Queue& queue, Token*) { mapped ? queue.map(*buffer_) : queue.unmap(*buffer_); });
  mapped_ = mapped;
  mapped ? queues_.note_finished() : finish_handover();
}

void Storage::finish_handover() {
  // Waiting here spares streams that only read the buffer from waiting for the one that happened to send it.
  if (queues_.size() > 1) queues_.finish();
}

bool Storage::is_on_host(Range bytes) const {
  return shared_ ? mapped_ || read_in_place_ || !buffer_ : host_stale_.within(bytes).empty();
}

const std::byte* Storage::read(Range bytes) {
  std::byte* const copy = host();
  if (bytes.empty()) return copy;
  if (shared_) {
    if (!read_in_place_) set_mapped(true);
    sent_ = false;
    return copy;
  }
  for (const Range stale : host_stale_.within(spec_.image ? all() : bytes)) {
    stream_out(stale, [&](size_t at, std::span<const std::byte> chunk) {
      copy_bytes(copy + stale.begin + at, chunk.data(), chunk.size());
    });
    host_stale_.remove(stale);
    host_all_stale_ = false;
  }
  return copy;
}

std::byte* Storage::modify(Range bytes) {
  read(bytes);
  return overwrite(bytes);
}

std::byte* Storage::overwrite(Range bytes) {
  if (bytes.empty()) return host();
  read_in_place_ = false;
  if (shared_ || (spec_.image && bytes != all())) read(bytes);
  if (!shared_) {
    host_stale_.remove(bytes);
    host_all_stale_ = false;
    device_stale_.add(spec_.image ? all() : bytes);
  }
  sent_ = false;
  return host();
}

void Storage::distrust_host_copy() {
  if (!std::exchange(lent_, false) || shared_ || host_all_stale_) return;
  host_stale_.add(all());
  for (const Range newer : device_stale_.within(all())) host_stale_.remove(newer);
}

void Storage::send_now() {
  read_in_place_ = false;
  // A listener hears of every transfer, so it gets a command.
  if (small_ && !shared_ && !buffer_ && host_ && size_ > 0 && !queues_.has_listener()) {
    buffer_ = device_.make_buffer_from({host_.get(), size_});
    device_stale_.remove(all());
    queues_.counts().bytes_to_device += size_;
  } else if (size_ > 0) {
    device_buffer();
    set_mapped(false);
    for (const Range stale : device_stale_.within(all())) {
      upload(stale, [&](size_t at, std::span<std::byte> chunk) {
        copy_bytes(chunk.data(), host_.get() + stale.begin + at, chunk.size());
      });
      device_stale_.remove(stale);
    }
  }
  sent_ = true;
}

void Storage::note_device_write(Range bytes) {
  host_all_stale_ = shared_ || spec_.image || bytes == all();
  if (!shared_) host_stale_.add(host_all_stale_ ? all() : bytes);
}

void Storage::upload(Range bytes, FunctionRef<void(size_t, std::span<std::byte>)> produce) {
  const Place to = place(bytes);
  const Touch touches[] = {touch(to.touched, true)};
  queues_.submit(
      {Submission::Sort::upload, spec_.name, bytes.size()}, touches, [&](Queue& queue, Token* done) {
        queue.write(*to.buffer, {to.offset, to.offset + bytes.size()}, spec_.type.size(), produce, done);
      });
  finish_handover();
  queues_.counts().bytes_to_device += bytes.size();
}

void Storage::stream_in(Range bytes, FunctionRef<void(size_t, std::span<std::byte>)> produce) {
  upload(bytes, produce);
  device_stale_.remove(bytes);
  note_device_write(bytes);
}

void Storage::stream_out(Range bytes, FunctionRef<void(size_t, std::span<const std::byte>)> consume) {
  if (bytes.empty()) return;
  const Place from = place(bytes);
  const Touch touches[] = {touch(from.touched, false)};
  queues_.submit(
      {Submission::Sort::download, spec_.name, bytes.size()}, touches, [&](Queue& queue, Token* done) {
        queue.read(*from.buffer, {from.offset, from.offset + bytes.size()}, spec_.type.size(), consume, done);
      });
  queues_.note_finished();
  queues_.counts().bytes_to_host += bytes.size();
}

void Storage::drain_and_fetch(Queues& queues, std::span<const Wanted> wanted) {
  // More would show in the time of the steps.
  constexpr size_t most_downloads = 8;
  std::array<Download, most_downloads> downloads;
  std::array<Wanted, most_downloads> fetched;
  size_t count = 0;
  for (const auto& [storage, bytes] : wanted) {
    const auto end = fetched.begin() + static_cast<ptrdiff_t>(count);
    if (!storage->small_ || std::ranges::find(fetched.begin(), end, storage, &Wanted::storage) != end)
      continue;
    for (const Range stale : storage->missing_on_host(bytes)) {
      if (count == most_downloads) break;
      downloads[count] = {storage->buffer_.get(), stale.begin, {storage->host() + stale.begin, stale.size()}};
      fetched[count++] = {storage, stale};
    }
  }
  if (count == 0) return queues.drain();
  queues.current().read_and_finish(std::span(downloads).first(count));
  queues.note_finished();
  for (const auto& [storage, bytes] : std::span(fetched).first(count)) storage->note_fetched(bytes);
}

std::vector<Range> Storage::missing_on_host(Range bytes) {
  if (shared_) return is_on_host(bytes) ? std::vector<Range>() : std::vector{all()};
  distrust_host_copy();
  return host_stale_.within(bytes);
}

void Storage::note_fetched(Range bytes) {
  if (shared_) {
    read_in_place_ = true;
    sent_ = false;
    return;
  }
  host_stale_.remove(bytes);
  host_all_stale_ = false;
  queues_.counts().bytes_to_host += bytes.size();
}

void Storage::fill_on_device(Range bytes, std::span<const std::byte> pattern, bool records_event) {
  if (shared_) send();
  const Place to = place(bytes);
  const Touch touches[] = {touch(to.touched, true)};
  queues_.submit({Submission::Sort::fill, spec_.name, bytes.size(), records_event}, touches,
                 [&](Queue& queue, Token* done) {
                   queue.fill(*to.buffer, {to.offset, to.offset + bytes.size()}, pattern, done);
                 });
  device_stale_.remove(bytes);
  note_device_write(bytes);
}

}  // namespace clpipe::core
