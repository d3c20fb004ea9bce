#include "formats/npz_writer.hpp"

#include <fmt/core.h>
#include <zip.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <exception>
#include <memory>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/digest.hpp"
#include "data/elements.hpp"

namespace clpipe::core {
namespace {

/// What libzip reads from or writes to. An exception must not pass through libzip, so it is kept in `thrown`.
class ZipSource {
 public:
  explicit ZipSource(std::exception_ptr& thrown) : thrown_(thrown) {}
  virtual ~ZipSource() = default;

  /// The result must not outlive this.
  zip_source_t* make() {
    zip_source_t* source = zip_source_function_create(&ZipSource::callback, this, nullptr);
    if (source == nullptr) throw std::bad_alloc();
    return source;
  }

 protected:
  virtual zip_int64_t obey(zip_source_cmd_t command, void* data, size_t length) = 0;

  static zip_int64_t state_size(void* data, uint64_t size) {
    auto* status = static_cast<zip_stat_t*>(data);
    status->size = size;
    status->valid |= ZIP_STAT_SIZE;
    return sizeof(zip_stat_t);
  }

 private:
  static zip_int64_t callback(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& source = *static_cast<ZipSource*>(self);
    if (command == ZIP_SOURCE_ERROR) {
      const zip_error_t error{ZIP_ER_WRITE, 0, nullptr};
      return zip_error_to_data(&error, data, length);
    }
    try {
      return source.obey(command, data, length);
    } catch (...) {
      source.thrown_ = std::current_exception();
      return -1;
    }
  }

  std::exception_ptr& thrown_;
};

/// One array as a .npy file, encoded a piece at a time.
class NpySource final : public ZipSource {
 public:
  NpySource(const NamedArray& named, Digest& digest, std::exception_ptr& thrown)
      : ZipSource(thrown), named_(named), digest_(digest) {}

 private:
  zip_int64_t obey(zip_source_cmd_t command, void* data, size_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT: return state_size(data, named_.array.npy_size());
      case ZIP_SOURCE_READ: return read(data, length);
      case ZIP_SOURCE_OPEN:
        digest_.add_field(named_.name);
        piece_ = named_.array.npy_header();
        return 0;
      case ZIP_SOURCE_CLOSE: std::string().swap(piece_); return 0;
      default: return 0;
    }
  }

  zip_int64_t read(void* out, size_t length) {
    if (taken_ == piece_.size()) {
      const HostArray& array = named_.array;
      encoded_ = {encoded_.end,
                  std::min(array.region.count(), encoded_.end + share_length(array.type.size()))};
      piece_.clear();
      taken_ = 0;
      array.write_items(encoded_, [&](std::span<const std::byte> bytes) {
        piece_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      });
    }
    const size_t count = piece_.copy(static_cast<char*>(out), length, taken_);
    digest_.add({static_cast<const std::byte*>(out), count});
    taken_ += count;
    return static_cast<zip_int64_t>(count);
  }

  const NamedArray& named_;
  Digest& digest_;
  std::string piece_;
  size_t taken_ = 0;
  /// The positions of the elements in `piece_`.
  Range encoded_;
};

/// An archive that starts empty, and is written to an AtomicFile.
class ArchiveTarget final : public ZipSource {
 public:
  ArchiveTarget(AtomicFile& file, std::exception_ptr& thrown) : ZipSource(thrown), file_(file) {}

 private:
  zip_int64_t obey(zip_source_cmd_t command, void* data, size_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT: return state_size(data, 0);
      case ZIP_SOURCE_TELL_WRITE: return static_cast<zip_int64_t>(offset_);
      case ZIP_SOURCE_SEEK_WRITE: {
        const zip_int64_t offset = zip_source_seek_compute_offset(offset_, size_, data, length, nullptr);
        if (offset < 0) return -1;
        offset_ = offset;
        return 0;
      }
      case ZIP_SOURCE_WRITE:
        file_.write_at(offset_, {static_cast<const std::byte*>(data), length});
        offset_ += length;
        size_ = std::max(size_, offset_);
        return static_cast<zip_int64_t>(length);
      default: return 0;
    }
  }

  AtomicFile& file_;
  uint64_t offset_ = 0;
  uint64_t size_ = 0;
};

}  // namespace

std::string write_npz(std::span<const NamedArray> arrays, AtomicFile& file) {
  // Each entry is dated 1 January 1980, the first day that a zip file can name.
  constexpr zip_uint16_t dos_date = 1 << 5 | 1;
  std::exception_ptr thrown;
  Digest digest;
  ArchiveTarget target(file, thrown);
  std::deque<NpySource> entries;
  zip_source_t* const whole = target.make();
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open_from_source(whole, ZIP_TRUNCATE, nullptr),
                                                         zip_discard);
  if (!archive) {
    zip_source_free(whole);
    throw std::bad_alloc();
  }
  const auto require = [&](bool is_done) {
    if (thrown) std::rethrow_exception(thrown);
    if (!is_done) fail_run({}, fmt::format("cannot write the archive: {}", zip_strerror(archive.get())));
  };
  for (const NamedArray& named : arrays) {
    zip_source_t* const source = entries.emplace_back(named, digest, thrown).make();
    const zip_int64_t index =
        zip_file_add(archive.get(), (named.name + ".npy").c_str(), source, ZIP_FL_ENC_UTF_8);
    if (index < 0) zip_source_free(source);
    require(index >= 0 && zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0 &&
            zip_file_set_dostime(archive.get(), index, 0, dos_date, 0) == 0);
  }
  // Closing writes everything, and frees the archive only if it succeeds.
  zip_t* const closing = archive.release();
  if (zip_close(closing) != 0) archive.reset(closing);
  require(!archive);
  return digest.hex();
}

}  // namespace clpipe::core
