#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/source.hpp"
#include "data/number.hpp"

namespace clpipe::core {

/// Widens `count` scalars that lie `stride` bytes apart into the bits of Numbers of `kind_of(scalar)`.
void load_values(Scalar scalar, const std::byte* from, size_t stride, size_t count, uint64_t* to);

/// What values are being stored as. Only expected values keep the payload of a spelled `nan`.
enum class Purpose : uint8_t { memory, expected };

/// Narrows `count` values, the bits of Numbers of `kind`, into scalars that lie `stride` bytes apart.
/// Returns the index of the first that does not fit, or `count`.
size_t store_values(Kind kind, const uint64_t* from, size_t count, Scalar scalar, std::byte* to,
                    size_t stride, Purpose purpose = Purpose::memory);

Number load_value(Scalar scalar, const std::byte* from);
/// Whether it fitted.
[[nodiscard]] bool store_value(Number value, Scalar scalar, std::byte* to, Purpose purpose = Purpose::memory);

/// `300 does not fit uchar (whole numbers from 0 to 255)`.
std::string misfit_message(Number value, Scalar scalar);
std::string misfit_message(std::string_view value, Scalar scalar);
/// An input error that says so and suggests the cast. `target` is such as `parameter 'by'`.
[[noreturn]] void fail_misfit(const Location& where, Number value, Scalar scalar, std::string_view target);

}  // namespace clpipe::core
