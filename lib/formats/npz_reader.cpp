// Reads one array of a .npz archive, which is a zip file of .npy files.

#include <fmt/core.h>
#include <zip.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "formats/codecs.hpp"

namespace clpipe::core {
namespace {

using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

ZipArchive open_zip(const FileRequest& request) {
  int code = 0;
  ZipArchive archive(zip_open(request.path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (archive) return archive;
  if (code == ZIP_ER_NOZIP) fail_file(request, "is not a .npz archive, or is cut short");
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  fail_file(request, "cannot be read as a .npz archive: " + reason);
}

struct ArchivedArray {
  std::string name;
  zip_stat_t entry;
};

/// The array that the request names, or the only one.
ArchivedArray find_array(const FileRequest& request, zip_t* archive) {
  constexpr std::string_view suffix = ".npy";
  constexpr size_t most_listed = 30;
  std::vector<std::string> names;
  std::vector<ArchivedArray> matches;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    zip_stat_t entry;
    if (zip_stat_index(archive, index, 0, &entry) != 0) fail_file(request, "has a damaged list of arrays");
    const std::string_view file = entry.name;
    // The Finder's archives have a second, hidden entry for each file.
    if (!file.ends_with(suffix) || file.starts_with("__MACOSX/")) continue;
    names.emplace_back(file.substr(0, file.size() - suffix.size()));
    if (!request.array || request.array == names.back() || request.array == file)
      matches.push_back({names.back(), entry});
  }
  if (matches.size() == 1) return matches[0];
  if (names.empty()) fail_file(request, "holds no arrays");
  std::string problem = fmt::format("holds {}; say which with 'array'", counted(names.size(), "array"));
  if (request.array) {
    problem = matches.empty()
                  ? fmt::format("has no array '{}'{}", *request.array, suggestion(*request.array, names))
                  : fmt::format("has several arrays named '{}'", *request.array);
  }
  if (names.size() > most_listed) {
    names.resize(most_listed);
    names.emplace_back("...");
  }
  fail_file(request, problem, {"it holds " + join(names, ", ")});
}

/// An entry's bytes, unpacked only as far as they have been asked for. So its header can be checked against
/// its size, and the array refused as too large, before any of it takes memory.
class UnpackedEntry {
 public:
  UnpackedEntry(FileRequest request, ZipArchive archive, const zip_stat_t& entry)
      : request_(std::move(request)),
        archive_(std::move(archive)),
        stream_(zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose),
        size_(entry.size) {
    if (!stream_) fail_file(request_, fmt::format("cannot be unpacked: {}", zip_strerror(archive_.get())));
  }

  void read(Range bytes, std::byte* out) {
    const std::lock_guard lock(mutex_);
    while (blocks_.size() * block_size < bytes.end) unpack_block();
    while (!bytes.empty()) {
      const size_t offset = bytes.begin % block_size;
      const size_t count = std::min(bytes.size(), block_size - offset);
      std::memcpy(out, blocks_[bytes.begin / block_size].data() + offset, count);
      bytes.begin += count;
      out += count;
    }
  }

 private:
  static constexpr size_t block_size = size_t{1} << 20;

  void unpack_block() {
    if (!damage_.empty()) fail_file(request_, damage_);
    const size_t left = size_ - blocks_.size() * block_size;
    const size_t wanted = std::min(left, block_size);
    const bool is_last = wanted == left;
    std::vector<std::byte> block(wanted);
    bool is_whole = std::cmp_equal(zip_fread(stream_.get(), block.data(), wanted), wanted);
    // libzip compares the checksum when it meets the end.
    if (char extra = 0; is_whole && is_last) is_whole = zip_fread(stream_.get(), &extra, 1) == 0;
    if (!is_whole) {
      const bool has_reason = zip_error_code_zip(zip_file_get_error(stream_.get())) != ZIP_ER_OK;
      damage_ = fmt::format("is damaged: {}", has_reason ? zip_file_strerror(stream_.get())
                                                         : "its size is not what the archive states");
      fail_file(request_, damage_);
    }
    blocks_.push_back(std::move(block));
    if (!is_last) return;
    stream_.reset();
    archive_.reset();
  }

  FileRequest request_;
  ZipArchive archive_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream_;
  size_t size_;
  std::vector<std::vector<std::byte>> blocks_;
  std::string damage_;
  std::mutex mutex_;
};

}  // namespace

std::unique_ptr<DataFile> open_npz(const FileRequest& request) {
  if (request.offset || request.count)
    fail_file(request, "is read as an archive: 'offset' and 'count' are for raw files");
  // This refuses what is missing or is no regular file, as for every other format.
  if (InputFile(request).size() == 0) fail_file(request, "is empty");
  ZipArchive archive = open_zip(request);
  const ArchivedArray found = find_array(request, archive.get());
  FileRequest named = request;
  named.label = fmt::format("the array '{}' of '{}'", found.name, request.path.string());
  const auto entry = std::make_shared<UnpackedEntry>(named, std::move(archive), found.entry);
  const auto file = std::make_shared<const InputFile>(
      found.entry.size, [entry](Range bytes, std::byte* out) { entry->read(bytes, out); });
  return make_data_file(named, open_npy(named, file));
}

}  // namespace clpipe::core
