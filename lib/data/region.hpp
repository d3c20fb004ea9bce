#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.hpp"

namespace clpipe::core {

constexpr size_t max_rank = 4;

/// Up to four extents, the last one fastest.
struct Shape {
  std::array<size_t, max_rank> extents{};
  size_t rank = 0;

  Shape() = default;
  Shape(std::initializer_list<size_t> list);

  void push_back(size_t extent) { extents[rank++] = extent; }
  size_t operator[](size_t axis) const { return extents[axis]; }
  /// The product of the extents; 1 for rank 0.
  size_t count() const;
  /// Empty if `count()` elements of that size would pass 2^63 bytes.
  std::optional<size_t> checked_bytes(size_t element_size) const;
  /// How many elements one step along `axis` skips.
  size_t stride(size_t axis) const;
  /// Without its extents of 1.
  Shape squeezed() const;
  /// `[3, 4]`.
  std::string to_string() const;
  /// The coordinates of a flat index, as `[1, 2]`.
  std::string coordinates(size_t index) const;

  bool operator==(const Shape&) const = default;
};

/// Shape::squeezed, for any number of extents.
std::vector<size_t> without_ones(std::span<const size_t> extents);

/// A half-open range of bytes or elements.
struct Range {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  bool overlaps(Range other) const {
    return begin < other.end && other.begin < end && !empty() && !other.empty();
  }
  bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
  Range scaled(size_t factor) const { return {begin * factor, end * factor}; }

  bool operator==(const Range&) const = default;
};

/// The elements at flat indices `first`, `first + stride`, and so on.
struct Run {
  size_t first = 0;
  size_t stride = 1;
  size_t count = 0;
};

/// Some of a buffer's elements, in row-major order: the flat indices `first + sum(k[axis] * strides[axis])`
/// for each `k` within `shape`. An axis picked by one index, as in `a[:, 0]`, is not part of `shape`.
struct Region {
  size_t first = 0;
  Shape shape;
  std::array<size_t, max_rank> strides{};

  static Region whole(const Shape& shape);
  static Region flat(size_t first, size_t count);

  size_t count() const { return shape.count(); }
  bool is_contiguous() const;
  /// From the first element to just past the last.
  Range span() const;
  /// The flat index in the buffer of the region's element `position`.
  size_t index(size_t position) const;
  /// Covers the region's elements at `positions` with runs of at most `longest`, in order. The callback
  /// also gets the position of each run's first element.
  void for_each_run(Range positions, size_t longest, FunctionRef<void(Run, size_t)> visit) const;
  /// Whether the two have an element in common.
  bool overlaps(const Region& other) const;

  bool operator==(const Region&) const = default;
};

}  // namespace clpipe::core
