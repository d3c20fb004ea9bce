#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace clpipe::core {

/// Bytes by key, in a folder that processes share. An entry appears whole or not at all and carries a
/// checksum. Nothing here fails: what cannot be read is missing, and what cannot be written is not kept.
class DiskCache {
 public:
  /// Past either, the entries that have gone longest unused are removed.
  struct Bounds {
    uint64_t bytes = uint64_t{512} << 20;
    size_t entries = 4096;
  };

  /// Under `CLPIPE_CACHE_DIR`, else `XDG_CACHE_HOME`, else `HOME`; empty if none is set.
  static std::filesystem::path usual_folder();

  /// With an empty `folder` it keeps nothing.
  DiskCache(std::filesystem::path folder, Bounds bounds) : folder_(std::move(folder)), bounds_(bounds) {}

  bool is_on() const { return !folder_.empty(); }
  /// A key is a Digest's hex.
  std::optional<std::string> load(const std::string& key) const;
  /// Whether `store` has a chance, so that nobody prepares a costly entry in vain.
  bool can_store() const;
  void store(const std::string& key, std::string_view bytes) const;

 private:
  void trim() const;

  std::filesystem::path folder_;
  Bounds bounds_;
};

}  // namespace clpipe::core
