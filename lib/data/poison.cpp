#include "data/poison.hpp"

#include <cstring>
#include <optional>

#include "data/convert.hpp"
#include "data/nan_payloads.hpp"

namespace clpipe::core {
namespace {

uint64_t low_bytes(uint64_t bits, size_t size) { return bits & (~uint64_t{0} >> (64 - 8 * size)); }

/// One byte repeated, never near 0 or 255, where real data crowds. Buffers past the number of such bytes
/// differ in the bytes above the lowest.
uint64_t integer_poison(size_t buffer) {
  constexpr uint64_t choices = 208;
  const uint64_t byte = 0x20 + (0x85 + 37 * buffer) % choices;
  return (byte * 0x0101'0101'0101'0101) ^ (buffer / choices << 8);
}

}  // namespace

std::vector<std::byte> Poison::element(const Type& type, size_t buffer) {
  std::vector<std::byte> bytes(type.size());
  for (const Slot& slot : type.slots()) {
    if (is_real(slot.scalar)) {
      store_values(Kind::real, &poison_nan_bits, 1, slot.scalar, &bytes[slot.offset], 0);
      continue;
    }
    const size_t size = size_of(slot.scalar);
    const uint64_t bits = low_bytes(integer_poison(buffer + salt_), size);
    std::memcpy(&bytes[slot.offset], &bits, size);
    given_.emplace(size, bits);
    buffers_.insert(buffer);
  }
  return bytes;
}

std::optional<Number> Poison::integer(Scalar scalar, size_t buffer) const {
  if (!buffers_.contains(buffer)) return std::nullopt;
  const uint64_t bits = integer_poison(buffer + salt_);
  return load_value(scalar, reinterpret_cast<const std::byte*>(&bits));
}

bool Poison::matches(Number value, Scalar scalar) const {
  if (is_real(scalar)) return is_poison_nan(value.as_real());
  return given_.contains({size_of(scalar), low_bytes(value.bits, size_of(scalar))});
}

}  // namespace clpipe::core
