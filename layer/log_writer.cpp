#include "log_writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cerrno>
#include <cstring>
#include <new>
#include <utility>

#include "base/descriptor.hpp"
#include "base/wire.hpp"

namespace clpipe::core {
namespace {

/// The table that finds repeated data starts afresh at this size, so that it cannot grow without bound.
constexpr size_t most_remembered = 1 << 14;

void* map_shared(int file, uint64_t size) {
  void* const mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return mapped == MAP_FAILED ? nullptr : mapped;
}

}  // namespace

BytesHash hash_bytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

RecordingControl* map_control(const std::string& folder) {
  const int file = open((folder + "/control").c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* const mapped = map_shared(file, sizeof(RecordingControl));
  close(file);
  return static_cast<RecordingControl*>(mapped);
}

bool LogWriter::fail(int error) {
  control_.write_error = error;
  control_.has_stopped = true;
  return false;
}

bool LogWriter::write_at(const std::string& path, uint64_t offset, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (file.get() < 0) return fail(errno);
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t written = pwrite(file.get(), &bytes[done], bytes.size() - done, offset + done);
    if (written < 0 && errno != EINTR) return fail(errno);
    if (written > 0) done += written;
  }
  return true;
}

bool LogWriter::open_files() {
  if (header_ != nullptr) return true;
  const std::string stem = folder_ + "/" + std::to_string(control_.logs++);
  data_ = stem + ".data";
  log_ = stem + ".log";
  const Descriptor data(open(data_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const Descriptor log(open(log_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (log.get() < 0 || data.get() < 0) return fail(errno);
  // Space is claimed first, since a full disk would otherwise end the program with SIGBUS.
  if (const int error = posix_fallocate(log.get(), 0, sizeof(RecordingHeader))) return fail(error);
  void* const mapped = map_shared(log.get(), sizeof(RecordingHeader));
  if (mapped == nullptr) return fail(errno);
  header_ = new (mapped) RecordingHeader;
  return true;
}

bool LogWriter::has_room(uint64_t bytes) {
  if (control_.has_stopped) return false;
  if (control_.bytes + bytes <= control_.byte_limit) return true;
  control_.is_full = control_.has_stopped = true;
  return false;
}

void LogWriter::append(const CaptureRecord& record) {
  last_start_.reset();
  packed_.assign(sizeof(uint64_t), '\0');
  Packer(packed_).put(record);
  const uint64_t size = packed_.size() - sizeof(uint64_t);
  std::memcpy(packed_.data(), &size, sizeof size);
  if (!has_room(packed_.size()) || !open_files()) return;

  const uint64_t start = header_->length;
  if (start - header_->flushed + packed_.size() > header_->tail.size()) {
    const std::string_view tail(header_->tail.data(), start - header_->flushed);
    if (!write_at(log_, sizeof(RecordingHeader) + header_->flushed, tail)) return;
    header_->flushed = start;
  }
  if (packed_.size() > header_->tail.size()) {
    if (!write_at(log_, sizeof(RecordingHeader) + start, packed_)) return;
    header_->flushed = start + packed_.size();
  } else {
    std::memcpy(&header_->tail[start - header_->flushed], packed_.data(), packed_.size());
    last_start_ = start;
  }
  header_->length.store(start + packed_.size(), std::memory_order_release);
  control_.bytes += packed_.size();
}

void LogWriter::take_back() {
  if (last_start_) header_->length = *std::exchange(last_start_, std::nullopt);
}

RecordedBytes LogWriter::store(std::string_view bytes) {
  const BytesHash hash = hash_bytes(bytes);
  if (const auto known = stored_.find(hash); known != stored_.end()) return known->second;
  if (!has_room(bytes.size()) || !open_files()) return {};
  const RecordedBytes place{data_size_, bytes.size()};
  if (!write_at(data_, data_size_, bytes)) return {};
  data_size_ += place.size;
  control_.bytes += place.size;
  if (stored_.size() == most_remembered) stored_.clear();
  return stored_[hash] = place;
}

void LogWriter::reach(uint64_t launch) {
  if (header_ == nullptr) return;
  for (uint64_t known = header_->reached; known < launch;) {
    if (header_->reached.compare_exchange_weak(known, launch)) break;
  }
}

}  // namespace clpipe::core
