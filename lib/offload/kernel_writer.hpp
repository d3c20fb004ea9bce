#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "expr/typed_tree.hpp"

namespace clpipe::core {

enum class KernelJob : uint8_t { fill, check };

/// A kernel with a work item for each scalar of a task. Its text holds none of the formula's numbers, so the
/// cases of a sweep share it. Its parameters are `flag`, which it sets to 1 if the host must take over;
/// `target`; the fields of KernelSettings; `inputs`; and `values`.
struct FormulaKernel {
  /// The bits of a `ulong` or a `double`: given, or a node's that uses no local.
  using Value = std::variant<uint64_t, const Node*>;

  std::string source;
  std::vector<BufferRef> inputs;
  std::vector<Value> values;
  /// About how many times as costly as a sum of two buffers each scalar is.
  double weight = 1;
};

/// The parameters that every FormulaKernel has, as bits and in this order.
struct KernelSettings {
  uint64_t first_scalar = 0;
  uint64_t end_scalar = 0;
  uint64_t random_key = 0;
  double minus_zero = -0.0;
  double most_abs = 0;
  double most_rel = 0;
  uint64_t most_ulp = 0;
};

/// Empty if the formula has a part that a device might not give the host's bits for, or is too large.
std::optional<FormulaKernel> write_kernel(const TypedTree& tree, const Type& type, KernelJob job);

}  // namespace clpipe::core
