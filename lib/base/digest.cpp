#include "base/digest.hpp"

#include <fmt/core.h>

#define XXH_INLINE_ALL
// Its forced inlining does not compile at -Og.
#define XXH_NO_INLINE_HINTS 1
#include <xxhash.h>

namespace clpipe::core {

struct Digest::State {
  XXH3_state_t hash;
};

Digest::Digest() : state_(std::make_unique<State>()) { XXH3_128bits_reset(&state_->hash); }

Digest::~Digest() = default;

void Digest::add(std::span<const std::byte> bytes) {
  if (!bytes.empty()) XXH3_128bits_update(&state_->hash, bytes.data(), bytes.size());
}

void Digest::add_field(std::string_view text) {
  const std::string length = fmt::format("{}:", text.size());
  add(std::as_bytes(std::span(length)));
  add(std::as_bytes(std::span(text)));
}

std::string Digest::hex() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(&state_->hash);
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace clpipe::core
