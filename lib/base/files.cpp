#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <charconv>
#include <chrono>
#include <csignal>
#include <mutex>
#include <set>
#include <system_error>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/digest.hpp"
#include "base/interruption.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() { return {errno, std::generic_category()}; }

[[noreturn]] void cannot_write(const fs::path& path, std::error_code reason) {
  fail_run({}, fmt::format("cannot write '{}': {}", path.string(), reason.message()));
}

/// The descriptor of standard output or standard error, if it is open on this file; else -1.
int standard_stream_on(const struct stat& file) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream{};
    if (fstat(descriptor, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino)
      return descriptor;
  }
  return -1;
}

struct HiddenFileOwner {
  pid_t process = 0;
  std::function<void(const fs::path&)> listener;
};

HiddenFileOwner& hidden_file_owner() {
  static HiddenFileOwner owner;
  return owner;
}

/// How hidden names start among the processes that can see this one's id. Other machines and containers may
/// share a folder.
const std::string& hidden_name_prefix() {
  static const std::string prefix = [] {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    std::error_code unreadable;
    Digest digest;
    digest.add_field(host.data());
    digest.add_field(fs::read_symlink("/proc/self/ns/pid", unreadable).native());
    return fmt::format(".clpipe-{}-", digest.hex().substr(0, 12));
  }();
  return prefix;
}

bool is_abandoned(const fs::directory_entry& file) {
  const std::string name = file.path().filename();
  if (!name.starts_with(".clpipe-") || !name.ends_with(".part")) return false;
  if (name.starts_with(hidden_name_prefix())) {
    pid_t owner = 0;
    std::from_chars(&name[hidden_name_prefix().size()], &name.back(), owner);
    return kill(owner, 0) != 0 && errno == ESRCH;
  }
  // Whether a process on another machine lives cannot be asked.
  std::error_code gone;
  return file.last_write_time(gone) < fs::file_time_type::clock::now() - std::chrono::days(7) && !gone;
}

}  // namespace

fs::path real_path(const fs::path& path) {
  constexpr int most_links = 40;
  fs::path followed = fs::absolute(path);
  std::error_code failure;
  for (int links = 0; links < most_links; ++links) {
    const fs::path resolved = fs::weakly_canonical(followed, failure);
    if (failure) break;
    // That stops at a link whose target is yet to be made.
    const fs::path target = fs::read_symlink(resolved, failure);
    if (failure) return resolved;
    followed = resolved.parent_path() / target;
  }
  return followed;
}

std::string shown_path(const fs::path& path) {
  std::error_code failure;
  const std::string relative = fs::relative(path, failure);
  return relative.empty() || relative.starts_with("..") ? path.string() : relative;
}

std::string read_file(const fs::path& path, uint64_t limit, const Location& named_at) {
  const auto cannot_read = [&] {
    fail_input(named_at, fmt::format("cannot read '{}': {}", path.string(), last_error().message()));
  };
  const auto close_file = [](std::FILE* file) { static_cast<void>(std::fclose(file)); };
  const std::unique_ptr<std::FILE, decltype(close_file)> file(std::fopen(path.c_str(), "rbe"), close_file);
  if (!file) cannot_read();
  std::string bytes;
  std::array<char, 65536> chunk;
  while (const size_t got = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    bytes.append(chunk.data(), got);
    if (bytes.size() > limit) {
      fail_input(named_at,
                 fmt::format("'{}' is larger than the limit of {}", path.string(), byte_size(limit)));
    }
  }
  if (std::ferror(file.get()) != 0) cannot_read();
  return bytes;
}

AtomicFile::AtomicFile(fs::path target, bool in_place) : target_(std::move(target)) {
  struct stat existing{};
  const bool exists = stat(target_.c_str(), &existing) == 0;
  const int stream = exists ? standard_stream_on(existing) : -1;
  if (in_place || stream >= 0 || (exists && !S_ISREG(existing.st_mode))) {
    descriptor_ = stream >= 0 ? fcntl(stream, F_DUPFD_CLOEXEC, 0)
                              : open(target_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) cannot_write(target_, last_error());
    return;
  }
  const fs::path real = real_path(target_);
  if (!real.has_filename()) cannot_write(target_, std::make_error_code(std::errc::is_a_directory));
  const fs::path folder = real.parent_path();
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) cannot_write(target_, failure);
  // A name that is too long would otherwise show only at the rename.
  if (access(real.c_str(), F_OK) != 0 && errno != ENOENT) cannot_write(target_, last_error());
  remove_abandoned(folder);
  const HiddenFileOwner& owner = hidden_file_owner();
  std::random_device random;
  const fs::path hidden = folder / fmt::format("{}{}-{:08x}{:08x}.part", hidden_name_prefix(),
                                               owner.listener ? owner.process : getpid(), random(), random());
  if (owner.listener) owner.listener(hidden);
  descriptor_ = open(hidden.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) cannot_write(target_, last_error());
  hidden_ = hidden;
  if (exists) fchmod(descriptor_, existing.st_mode & 0777);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!hidden_.empty()) unlink(hidden_.c_str());
}

void AtomicFile::append(std::span<const std::byte> bytes) {
  if (hidden_.empty()) {
    if (const std::error_code failure = write_to_stream(descriptor_, bytes)) cannot_write(target_, failure);
    return;
  }
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) cannot_write(target_, last_error());
    if (written > 0) bytes = bytes.subspan(written);
  }
}

void AtomicFile::write_at(uint64_t offset, std::span<const std::byte> bytes) {
  if (hidden_.empty())
    fail_run({}, fmt::format("cannot write '{}': this format needs a regular file", target_.string()));
  if (lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) cannot_write(target_, last_error());
  append(bytes);
}

fs::path AtomicFile::stage() {
  if (close(std::exchange(descriptor_, -1)) != 0) cannot_write(target_, last_error());
  return std::exchange(hidden_, {});
}

void AtomicFile::commit() { commit_staged(stage(), target_); }

void AtomicFile::commit_staged(const fs::path& staged, const fs::path& target) {
  if (staged.empty() || std::rename(staged.c_str(), real_path(target).c_str()) == 0) return;
  const std::error_code reason = last_error();
  unlink(staged.c_str());
  cannot_write(target, reason);
}

void AtomicFile::discard_staged(const fs::path& staged) {
  if (!staged.empty()) unlink(staged.c_str());
}

void AtomicFile::announce_to(pid_t owner, std::function<void(const fs::path&)> listener) {
  hidden_file_owner() = {owner, std::move(listener)};
}

void AtomicFile::remove_abandoned(const fs::path& folder) {
  static std::mutex mutex;
  static std::set<fs::path> visited;
  if (const std::lock_guard lock(mutex); !visited.insert(folder).second) return;
  std::error_code failure;
  for (fs::directory_iterator each(folder / ".", failure), end; each != end; each.increment(failure)) {
    if (is_abandoned(*each)) unlink(each->path().c_str());
  }
}

void write_file(const fs::path& path, std::string_view text) {
  AtomicFile file(path);
  file.append(text);
  file.commit();
}

}  // namespace clpipe::core
