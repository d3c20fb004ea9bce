#pragma once

#include "data/poison.hpp"
#include "result/result.hpp"

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace clpipe::core {

/// The two sides of a check under `order: any`. They hold packed elements, and may differ in length.
struct UnorderedComparison {
  const Type& type;
  std::span<const std::byte> actual;
  std::span<const std::byte> expected;
  /// The slots to look at.
  std::span<const size_t> slots;
  bool nan_equal = false;
  const Poison& poison;
};

/// Compares whole elements as multisets. If they differ, the result says what is missing and what is
/// unexpected.
void compare_in_any_order(const UnorderedComparison& comparison, CheckResult& result);

/// Packed elements in rising order, by their first scalar and then by the next.
std::vector<std::byte> sorted_elements(const Type& type, std::span<const std::byte> elements);

/// Compares printed text with the expected, apart from a last line end, and explains a difference.
void compare_output(std::string_view actual, std::string_view expected, bool in_any_order,
                    CheckResult& result);

}  // namespace clpipe::core
