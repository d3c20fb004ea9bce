#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "tools/source_outline.hpp"

namespace clpipe::core {

/// What the text of one kernel, and of the helpers that it calls, suggests about its launch and its
/// arguments.
class KernelCode {
 public:
  using Names = std::set<std::string, std::less<>>;

  KernelCode(const SourceOutline& outline, const std::string& kernel);

  bool mentions(std::string_view word) const;
  /// Whether it calls a work-item function, such as `get_local_id`, for this dimension.
  bool asks_for(std::string_view function, size_t dimension) const;
  /// Whether the name is the limit of an item's id, as in `if (x >= name) return` or `if (x < name) ...`.
  bool is_bound_of_id(std::string_view name) const;
  /// The most of `extents` that are factors within one index: 1 for `y * w + x`, 2 for `(z * h + y) * w + x`.
  size_t most_factors(const Names& extents) const;
  /// Whether every use of the pointer is a subscript of the item's own place, give or take a number: `a[id]`,
  /// `a[id + 1]`, or `a[y * w + x]` with `w` among `extents`.
  bool keeps_to_own_element(std::string_view pointer, const Names& extents) const;
  /// Whether the pointer is used as `p->field`, and never subscripted or moved.
  bool points_to_one_struct(std::string_view pointer) const;
  /// The type that a pointer to bytes or to `void` is cast to.
  std::optional<Type> type_cast_to(std::string_view pointer) const;
  /// The scalar that the kernel reads from an image or writes to it.
  Scalar pixel_scalar(std::string_view image) const;

 private:
  std::optional<std::string_view> sole_value_of(std::string_view name) const;
  std::string pattern_of(std::string_view expression, const Names& extents, size_t depth = 0) const;
  std::optional<Type> last_cast_in(std::string_view code) const;

  const SourceOutline& outline_;
  std::string code_;
  std::string without_blanks_;
};

}  // namespace clpipe::core
