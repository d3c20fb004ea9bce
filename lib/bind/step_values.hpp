#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "bind/bound_case.hpp"
#include "data/tolerance.hpp"

namespace clpipe::core {

// The values that a step needs, each checked. Where they are constant they are tried once while binding, so
// that a mistake is found before anything runs.

/// Whether `evaluate_size` reads nothing that can change.
bool has_fixed_size(const LaunchStep& launch);
LaunchSize evaluate_size(const LaunchStep& launch, Context& context);
/// `64`, or `[16, 8]`.
std::string size_text(const std::array<size_t, 3>& sizes, size_t rank);
void check_whole_groups(size_t global, size_t local, const Location& where);

/// The largest value that a parameter can take in this way is a `long16`.
constexpr size_t largest_value_argument = 128;
void encode_value(const Argument& argument, Context& context, std::byte* out);
size_t evaluate_local_bytes(const Argument::Local& local, Context& context);
/// The bytes of its buffer that a pointer is given. They must be contiguous, and start at a multiple of
/// `alignment`.
Range evaluate_argument_bytes(const Argument::Memory& memory, Context& context, size_t alignment);
/// Two arguments on one buffer, at least one of them written.
void check_overlap(const Argument& first, Range first_bytes, const Argument& second, Range second_bytes);

/// The source and the target.
std::pair<Region, Region> evaluate_copy(const CopyStep& copy, Context& context);

Tolerance evaluate_tolerance(const CheckStep::Equals& check, Context& context);

}  // namespace clpipe::core
