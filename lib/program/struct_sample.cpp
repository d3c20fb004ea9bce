#include "program/struct_sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "data/convert.hpp"

namespace clpipe::core {
namespace {

constexpr int sample_value = 3;
/// Follows each sample. NVIDIA's compiler writes a constant's vectors of three without their padding, which
/// moves all that comes after them, and this too.
constexpr int end_value = 0x12345678;

/// The numbers that the kernel stores for a scalar: a byte of each sample in each.
std::vector<uint64_t> pattern_of(Scalar scalar) {
  std::vector<uint64_t> pattern(size_of(scalar));
  for (const int value : {-sample_value, sample_value}) {
    std::array<std::byte, sizeof(double)> bytes{};
    static_cast<void>(store_value(Number::of_long(value), scalar, bytes.data()));
    for (size_t k = 0; k < pattern.size(); ++k)
      pattern[k] = pattern[k] << 8 | std::to_integer<uint64_t>(bytes[k]);
  }
  return pattern;
}

}  // namespace

std::string sample_kernel(const std::string& type_name, size_t size) {
  // A struct has at most one scalar for each byte, and initialisers that are left over only draw a warning.
  const auto sample = [&](std::string_view name, int value) {
    std::string text =
        fmt::format("__constant struct {{ {} clpipe_it; int clpipe_end; }} {} = {{{{\n", type_name, name);
    for (size_t k = 0; k < size; ++k) text += fmt::format("{},\n", value);
    return text + fmt::format("}}, {}}};\n", end_value);
  };
  // Without `volatile`, the compiler may take a number that comes from padding as undefined.
  return sample("clpipe_first", -sample_value) + sample("clpipe_second", sample_value) +
         fmt::format(
             "#define clpipe_byte(sample) ((volatile __constant unsigned char*)&sample)[clpipe_k]\n"
             "__kernel void clpipe_probe(__global unsigned long* clpipe_answers) {{\n"
             "  for (int clpipe_k = 0; clpipe_k < {0}; ++clpipe_k)\n"
             "    clpipe_answers[clpipe_k] = clpipe_byte(clpipe_first) << 8 | clpipe_byte(clpipe_second);\n"
             "  int clpipe_end = *(volatile __constant int*)&clpipe_first.clpipe_end;\n"
             "  clpipe_answers[{0}] = clpipe_end == {1} ? sizeof clpipe_first.clpipe_it : 0;\n}}\n",
             size, end_value);
}

SampledLayout::SampledLayout(std::span<const uint64_t> stored) : size(stored.empty() ? 0 : stored.back()) {
  if (size == 0) return;
  // Wider integers are tried first, since they start like narrower ones.
  std::vector<std::pair<Scalar, std::vector<uint64_t>>> patterns;
  for (const Scalar scalar :
       {Scalar::f64, Scalar::f32, Scalar::f16, Scalar::i64, Scalar::i32, Scalar::i16, Scalar::i8})
    patterns.emplace_back(scalar, pattern_of(scalar));
  for (size_t at = 0; at + 1 < stored.size();) {
    const auto found = std::ranges::find_if(patterns, [&](const auto& each) {
      return at + each.second.size() < stored.size() &&
             std::ranges::equal(each.second, stored.subspan(at, each.second.size()));
    });
    if (found != patterns.end()) members.push_back({at, found->first});
    at += found != patterns.end() ? found->second.size() : 1;
  }
}

std::optional<std::string> SampledLayout::mismatch(const std::string& type_name, const Type& declared) const {
  const auto end_of = [](const Member& member) { return member.offset + size_of(member.scalar); };
  for (const Slot& slot : declared.slots()) {
    const size_t bytes = size_of(slot.scalar);
    if (bytes == 1 && slot.path.ends_with(']')) continue;
    // These are the members that share a byte with the slot.
    const auto first = std::ranges::upper_bound(members, slot.offset, {}, end_of);
    const auto last = std::ranges::lower_bound(members, slot.offset + bytes, {}, &Member::offset);
    if (first == last) continue;
    const Scalar found = first->scalar;
    const bool is_all_bytes = size_of(found) == 1 && static_cast<size_t>(last - first) == bytes;
    const bool is_same =
        first->offset == slot.offset && size_of(found) == bytes && is_real(found) == is_real(slot.scalar);
    if (is_all_bytes || is_same) continue;
    return fmt::format(
        "field '{}' is {}, at byte {} of the pipeline's {}, but the kernel's {} has {} at byte {}",
        slot.path.substr(1), name_of(slot.scalar), slot.offset, declared.name(), type_name,
        is_real(found) ? std::string(name_of(found)) : fmt::format("{0} or u{0}", name_of(found)),
        first->offset);
  }
  return std::nullopt;
}

std::string size_mismatch(const Parameter& parameter, const Type& declared,
                          const std::optional<std::string>& field_mismatch) {
  return fmt::format("the kernel's {} has {}, but the pipeline's {} has {}{}", parameter.type_name,
                     counted(parameter.size, "byte"), declared.name(), declared.size(),
                     field_mismatch ? "; " + *field_mismatch : "");
}

}  // namespace clpipe::core
