#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/poison.hpp"
#include "data/tolerance.hpp"
#include "expand/data.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// The two sides of an `equals` check.
struct Comparison {
  const BufferSymbol& buffer;
  Region region;
  /// The address of the buffer's element 0.
  const std::byte* actual;
  const DataReader& expected;
  /// The slots to look at.
  std::span<const size_t> slots;
  Tolerance tolerance;
  const Poison& poison;
};

/// A scalar that does not pass.
struct Difference {
  /// Flat, in the whole buffer.
  size_t index = 0;
  size_t slot = 0;
  Number expected;
  Number actual;
};

struct Differences {
  static constexpr size_t most_listed = 5;

  /// Elements that differ; 0 if the check passes.
  uint64_t count = 0;
  /// Those of them that hold poison.
  uint64_t unwritten = 0;
  std::vector<Difference> first;
  std::optional<Difference> worst;
  /// Under `norm`, if all values are finite: the norm of the difference over that of the expected.
  std::optional<double> relative_norm;
};

/// Works in blocks, on several threads. The outcome does not depend on how many.
Differences compare(const Comparison& comparison);

/// A block of the region's elements: its positions, and the actual and expected elements, packed.
using BlockVisitor = FunctionRef<void(Range, const std::byte*, const std::byte*)>;
void for_each_block(const Comparison& comparison, Range positions, BlockVisitor visit);

}  // namespace clpipe::core
