#include "expr/sorted.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace clpipe::core {
namespace {

/// A stable radix sort, a byte at a time, by an unsigned `key` of each value.
template <class Bits, class Key>
void radix_sort(std::vector<Bits>& values, const Key& key) {
  std::vector<Bits> spare(values.size());
  for (size_t shift = 0; shift < 8 * sizeof(Bits); shift += 8) {
    const auto digit = [&](Bits value) { return static_cast<uint8_t>(key(value) >> shift); };
    std::array<size_t, 256> starts{};
    for (const Bits value : values) ++starts[digit(value)];
    if (std::ranges::find(starts, values.size()) != starts.end()) continue;
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), size_t{0});
    for (const Bits value : values) spare[starts[digit(value)]++] = value;
    values.swap(spare);
  }
}

template <class Bits>
HostView sorted_bits(Scalar scalar, const std::byte* data, const Region& region) {
  const auto values = std::make_shared<std::vector<Bits>>(region.count());
  region.for_each_run({0, region.count()}, region.count(), [&](Run run, size_t at) {
    for (size_t k = 0; k < run.count; ++k) {
      std::memcpy(&(*values)[at + k], data + (run.first + k * run.stride) * sizeof(Bits), sizeof(Bits));
    }
  });
  constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
  if (is_real(scalar)) {
    constexpr int fraction_bits = sizeof(Bits) == 8 ? 52 : sizeof(Bits) == 4 ? 23 : 10;
    constexpr auto infinity = static_cast<Bits>((sign - 1) >> fraction_bits << fraction_bits);
    radix_sort(*values, [](Bits value) {
      const bool is_nan = (value & (sign - 1)) > infinity;
      return static_cast<Bits>(is_nan ? ~Bits{0} : (value & sign) != 0 ? ~value : value | sign);
    });
  } else {
    radix_sort(*values, [flip = is_unsigned(scalar) ? Bits{0} : sign](Bits value) { return value ^ flip; });
  }
  return {reinterpret_cast<const std::byte*>(values->data()), values};
}

}  // namespace

HostView sorted_copy(const Source& source, Context& context) {
  const Region region = source.part.value_or(Region::whole(source.buffer.shape));
  if (region.count() == 0) return {};
  const std::byte* data = context.read(source.ref(), region.span());
  const Scalar scalar = source.buffer.type.scalar();
  return visit_scalar(scalar, [&]<class T>(T) { return sorted_bits<BitsOf<T>>(scalar, data, region); });
}

}  // namespace clpipe::core
