#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/source.hpp"

namespace clpipe::core {

/// Absolute, with links resolved, so that two names of one file are equal. The file need not exist.
std::filesystem::path real_path(const std::filesystem::path& path);
/// From the working folder, if it lies below that.
std::string shown_path(const std::filesystem::path& path);

/// A file's bytes. One that is unreadable or longer than `limit` is an input error at `named_at`.
std::string read_file(const std::filesystem::path& path, uint64_t limit, const Location& named_at = {});

/// A file that appears whole or not at all: it is written under a hidden name beside its target, whose
/// folder is made, and renamed by `commit`. A link is followed, and a device, a pipe or a standard stream is
/// written in place. Failures are run errors that name the target.
class AtomicFile {
 public:
  /// With `in_place`, it adds to the end of a file that exists, and there is nothing to commit.
  explicit AtomicFile(std::filesystem::path target, bool in_place = false);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void append(std::span<const std::byte> bytes);
  void append(std::string_view text) { append(std::as_bytes(std::span(text))); }
  /// Writes at `offset`, for a format that goes back to fill in its headers. It refuses a device or a pipe.
  void write_at(uint64_t offset, std::span<const std::byte> bytes);

  void commit();
  /// Closes the file and returns its hidden name. The caller then commits or removes it.
  std::filesystem::path stage();
  /// The same, but the file stays open, so that it can grow under its final name.
  std::filesystem::path stage_open() { return std::exchange(hidden_, {}); }
  static void commit_staged(const std::filesystem::path& staged, const std::filesystem::path& target);

  static void discard_staged(const std::filesystem::path& staged);

  /// Makes process `owner` answerable for this one's hidden files. `listener` hears each name before that
  /// file is made, so that the owner can remove it if this process is killed. Call it before any thread
  /// starts.
  static void announce_to(pid_t owner, std::function<void(const std::filesystem::path&)> listener);
  /// Removes the hidden files that a killed process has left in the folder. It looks at each folder once.
  static void remove_abandoned(const std::filesystem::path& folder);

 private:
  std::filesystem::path target_;
  std::filesystem::path hidden_;
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view text);

}  // namespace clpipe::core
