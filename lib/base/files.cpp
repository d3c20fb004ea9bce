#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() { return {errno, std::generic_category()}; }

[[noreturn]] void cannot_write(const fs::path& path, std::error_code reason) {
  fail_run({}, fmt::format("cannot write '{}': {}", path.string(), reason.message()));
}

fs::path behind_links(const fs::path& path) {
  std::error_code failure;
  const fs::path resolved = fs::weakly_canonical(path, failure);
  return failure ? path : resolved;
}

bool is_standard_output(const struct stat& file) {
  struct stat output{};
  return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev && output.st_ino == file.st_ino;
}

std::function<void(const fs::path&)>& hidden_name_listener() {
  static std::function<void(const fs::path&)> listener;
  return listener;
}

}  // namespace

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

AtomicFile::AtomicFile(fs::path target) : target_(std::move(target)) {
  struct stat existing{};
  const bool exists = stat(target_.c_str(), &existing) == 0;
  const bool is_output = exists && is_standard_output(existing);
  if (is_output || (exists && !S_ISREG(existing.st_mode))) {
    descriptor_ = is_output ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                            : open(target_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) cannot_write(target_, last_error());
    return;
  }
  const fs::path folder = behind_links(fs::absolute(target_)).parent_path();
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) cannot_write(target_, failure);
  // Process ids repeat across the machines that share a folder, so the name is random too.
  const fs::path hidden = folder / fmt::format(".clpipe-{}-{:08x}.part", getpid(), std::random_device()());
  if (hidden_name_listener()) hidden_name_listener()(hidden);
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
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) cannot_write(target_, last_error());
    if (written > 0) bytes = bytes.subspan(written);
  }
}

fs::path AtomicFile::stage() {
  if (close(std::exchange(descriptor_, -1)) != 0) cannot_write(target_, last_error());
  return std::exchange(hidden_, {});
}

void AtomicFile::commit() { commit_staged(stage(), target_); }

void AtomicFile::commit_staged(const fs::path& staged, const fs::path& target) {
  if (staged.empty() || std::rename(staged.c_str(), behind_links(target).c_str()) == 0) return;
  const std::error_code reason = last_error();
  unlink(staged.c_str());
  cannot_write(target, reason);
}

void AtomicFile::announce_to(std::function<void(const fs::path&)> listener) {
  hidden_name_listener() = std::move(listener);
}

void write_file(const fs::path& path, std::string_view text) {
  AtomicFile file(path);
  file.append(text);
  file.commit();
}

}  // namespace clpipe::core
