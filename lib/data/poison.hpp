#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "data/number.hpp"
#include "data/type.hpp"

namespace clpipe::core {

/// What the memory of one case holds before anything writes it: a marked NaN for reals, and for integers a
/// byte pattern that differs from buffer to buffer.
class Poison {
 public:
  /// Another `salt` gives each buffer another pattern.
  explicit Poison(size_t salt = 0) : salt_(salt) {}

  /// One element of the buffer numbered `buffer`.
  std::vector<std::byte> element(const Type& type, size_t buffer);
  /// What an integer of that buffer holds; empty if `element` has not been asked for the buffer.
  std::optional<Number> integer(Scalar scalar, size_t buffer) const;

  /// Whether the value is a marked NaN, or an integer that `element` has given out.
  bool matches(Number value, Scalar scalar) const;
  bool has_given_integers() const { return !given_.empty(); }

 private:
  size_t salt_;
  std::set<size_t> buffers_;
  std::set<std::pair<size_t, uint64_t>> given_;
};

}  // namespace clpipe::core
