#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/signature.hpp"

namespace clpipe::core {

// C cannot list a struct's fields, but it can initialise them without naming them. A sample is a struct with
// one value in every scalar. The bytes of two samples, of -3 and of 3, show where each scalar lies and what
// it is. One would not do, since padding may hold anything.

/// Two samples of this size fit the `__constant` memory of every device. Much larger ones crash rusticl.
constexpr size_t largest_sample = (size_t{32} << 10) - 128;

/// The kernel `clpipe_probe`. It stores a number for each of `size` bytes of the samples, then their size,
/// or 0 if the compiler has misplaced their scalars.
std::string sample_kernel(const std::string& type_name, size_t size);

/// What samples show of a kernel's struct. Its integers count as signed, and a `bool` as padding.
struct SampledLayout {
  struct Member {
    size_t offset = 0;
    Scalar scalar = Scalar::i8;

    bool operator==(const Member&) const = default;
  };

  /// From what `sample_kernel` stored. No numbers give no members.
  explicit SampledLayout(std::span<const uint64_t> stored);

  /// Describes the first scalar of `declared` that this struct, `type_name`, does not have. Signedness does
  /// not count. Padding and arrays of bytes, on either side, match anything.
  std::optional<std::string> mismatch(const std::string& type_name, const Type& declared) const;

  bool operator==(const SampledLayout&) const = default;

  size_t size = 0;
  std::vector<Member> members;
};

/// Says that the parameter's struct and `declared` differ in size, and then `field_mismatch`, if there is
/// one.
std::string size_mismatch(const Parameter& parameter, const Type& declared,
                          const std::optional<std::string>& field_mismatch);

}  // namespace clpipe::core
