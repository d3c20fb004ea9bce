#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <utility>

#include "bind/bound_case.hpp"
#include "bind/launch_rules.hpp"
#include "data/tolerance.hpp"

namespace clpipe::core {

// The values that a step needs, each checked. Where they are constant they are tried once while binding, so
// that a mistake is found before anything runs.

/// Whether `evaluate_size` reads nothing that can change.
bool has_fixed_size(const LaunchStep& launch);
LaunchSize evaluate_size(const LaunchStep& launch, Context& context);
/// A launch's `flops` or `bytes`, if it declares them.
std::optional<double> evaluate_work(const std::optional<Formula>& work, Context& context);
/// `out` has room for `largest_value_argument` bytes.
void encode_value(const Argument& argument, Context& context, std::byte* out);
size_t evaluate_local_bytes(const Argument::Local& local, Context& context);
/// The bytes of its buffer that a pointer is given. They must be contiguous, and start at a multiple of
/// `alignment`.
Range evaluate_argument_bytes(const Argument::Memory& memory, Context& context, size_t alignment);

/// The source and the target. They count bytes if the copy is one of bytes.
std::pair<Region, Region> evaluate_copy(const CopyStep& copy, Context& context);

/// The format of the file that a `save` step writes to `path`. It is `npz` exactly if the step names arrays.
FileFormat format_to_save(const SaveStep& save, const std::filesystem::path& path);

std::filesystem::path evaluate_table_path(const AppendStep& append, Context& context);

Tolerance evaluate_tolerance(const CheckStep::Equals& check, Context& context);

}  // namespace clpipe::core
