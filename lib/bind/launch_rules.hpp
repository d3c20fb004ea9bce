#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/source.hpp"
#include "data/number.hpp"
#include "program/built_program.hpp"

namespace clpipe::core {

// What any launch must obey, whether it comes from a pipeline, the library's Kernel or `probe`. A breach is
// an input error.

/// Throws an error of Cause::unsupported if the back end cannot run the kernel.
void require_supported(const Signature& signature, const Location& where);
/// Gives a launch that has no local size the kernel's required one, and refuses any other.
void apply_required_local(LaunchSize& size, const Signature& signature, const Location& where);
/// Whether the last work-group may be smaller than the others. With no device, the program alone decides.
bool allows_partial_groups(const ProgramSource& source, const DeviceInfo* device);
void check_whole_groups(size_t global, size_t local, bool may_be_partial, const Location& where);
/// `64`, or `[16, 8]`.
std::string size_text(const std::array<size_t, 3>& sizes, size_t rank);

/// The largest value that `store_lane` can build is a `long16`.
constexpr size_t largest_value_argument = 128;
/// Stores one lane of a scalar or vector argument, which the value must fit.
void store_lane(const Parameter& parameter, size_t lane, Number value, const Location& where,
                std::byte* argument);

/// Why a pointer parameter cannot take memory of that type, as the end of a sentence, which may be empty.
/// Without a value, it can.
std::optional<std::string> pointer_mismatch(BuiltProgram& program, const Parameter& parameter,
                                            const Type& type);

/// For two arguments in the buffer `name`, of which at least one is written.
void check_overlap(const Parameter& first, Range first_bytes, const Parameter& second, Range second_bytes,
                   std::string_view name, const Location& where);

}  // namespace clpipe::core
