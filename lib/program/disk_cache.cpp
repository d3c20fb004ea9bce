#include "program/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include "base/log.hpp"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <system_error>
#include <utility>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/digest.hpp"
#include "base/files.hpp"

namespace clpipe::core {
namespace {

constexpr size_t digest_length = 32;

/// The key counts too, so that an entry under another's name is refused.
std::string entry_checksum(std::string_view key, std::string_view bytes) {
  Digest digest;
  digest.add_field(key);
  digest.add_field(bytes);
  return digest.hex();
}

bool is_entry_name(std::string_view name) {
  return name.size() == digest_length && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::filesystem::path folder_in_environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::filesystem::path DiskCache::usual_folder() {
  if (const auto own = folder_in_environment("CLPIPE_CACHE_DIR"); !own.empty()) return own / "programs";
  if (const auto xdg = folder_in_environment("XDG_CACHE_HOME"); xdg.is_absolute())
    return xdg / "clpipe/programs";
  const auto home = folder_in_environment("HOME");
  return home.empty() ? home : home / ".cache/clpipe/programs";
}

std::optional<std::string> DiskCache::load(const std::string& key) const {
  const std::filesystem::path path = folder_ / key;
  std::error_code ignored;
  if (!is_on() || !std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::string entry;
  Diagnostics().attempt([&] { entry = read_file(path, bounds_.bytes); });
  if (entry.size() < digest_length ||
      !entry.starts_with(entry_checksum(key, std::string_view(entry).substr(digest_length)))) {
    log_detail("ignoring the damaged cache entry {}", path.string());
    return std::nullopt;
  }
  // Its time tells `trim` when it was last used.
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  entry.erase(0, digest_length);
  return entry;
}

bool DiskCache::can_store() const {
  if (!is_on()) return false;
  std::error_code failure;
  std::filesystem::create_directories(folder_, failure);
  if (!failure && access(folder_.c_str(), W_OK) == 0) return true;
  log_detail("the cache folder {} cannot be written", folder_.string());
  return false;
}

void DiskCache::store(const std::string& key, std::string_view bytes) const {
  if (!is_on() || bytes.size() + digest_length > bounds_.bytes) return;
  const std::filesystem::path path = folder_ / key;
  std::error_code ignored;
  // A link or a pipe under an entry's name is damage, and must not be written through.
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(path, ignored))) {
    std::filesystem::remove(path, ignored);
  }
  try {
    AtomicFile file(path);
    file.append(entry_checksum(key, bytes));
    file.append(bytes);
    file.commit();
  } catch (const Error& error) {
    log_detail("not cached: {}", error.what());
  }
  trim();
}

void DiskCache::trim() const {
  struct Entry {
    std::pair<time_t, long> used;
    uint64_t bytes;
    std::filesystem::path path;
  };
  std::vector<Entry> entries;
  std::error_code failure;
  for (std::filesystem::directory_iterator at(folder_, failure), end; !failure && at != end;
       at.increment(failure)) {
    const std::string name = at->path().filename().string();
    struct stat facts{};
    if (lstat(at->path().c_str(), &facts) != 0) continue;
    if (is_entry_name(name)) {
      entries.push_back(
          {{facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec}, static_cast<uint64_t>(facts.st_size), at->path()});
    }
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  uint64_t total = 0;
  for (size_t k = 0; k < entries.size(); ++k) {
    total += entries[k].bytes;
    if (k >= bounds_.entries || total > bounds_.bytes) unlink(entries[k].path.c_str());
  }
}

}  // namespace clpipe::core
