#include "data/region.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "base/checked.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

/// The same elements with as few axes as can describe them, and at least one.
Region simplified(const Region& region) {
  Region simple{.first = region.first};
  for (size_t axis = 0; axis < region.shape.rank; ++axis) {
    const size_t extent = region.shape[axis];
    if (extent == 1) continue;
    const size_t rank = simple.shape.rank;
    if (rank > 0 && simple.strides[rank - 1] == extent * region.strides[axis]) {
      simple.shape.extents[rank - 1] *= extent;
    } else {
      simple.shape.push_back(extent);
    }
    simple.strides[simple.shape.rank - 1] = region.strides[axis];
  }
  return simple.shape.rank == 0 ? Region::flat(region.first, 1) : simple;
}

bool holds_element(const Region& region, size_t index) {
  if (index < region.first) return false;
  size_t rest = index - region.first;
  for (size_t axis = 0; axis < region.shape.rank; ++axis) {
    if (rest / region.strides[axis] >= region.shape[axis]) return false;
    rest %= region.strides[axis];
  }
  return rest == 0;
}

}  // namespace

Shape::Shape(std::initializer_list<size_t> list) {
  for (const size_t extent : list) push_back(extent);
}

size_t Shape::count() const {
  size_t product = 1;
  for (size_t axis = 0; axis < rank; ++axis) product *= extents[axis];
  return product;
}

std::optional<size_t> Shape::checked_bytes(size_t element_size) const {
  std::optional<uint64_t> bytes = element_size;
  for (size_t axis = 0; axis < rank && bytes; ++axis) {
    bytes = checked_multiply(*bytes, std::max<size_t>(extents[axis], 1));
  }
  if (!bytes || *bytes > std::numeric_limits<int64_t>::max()) return std::nullopt;
  return count() * element_size;
}

size_t Shape::stride(size_t axis) const {
  size_t product = 1;
  while (++axis < rank) product *= extents[axis];
  return product;
}

Shape Shape::squeezed() const {
  Shape kept;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (extents[axis] != 1) kept.push_back(extents[axis]);
  }
  return kept;
}

std::vector<size_t> without_ones(std::span<const size_t> extents) {
  std::vector<size_t> kept(extents.begin(), extents.end());
  std::erase(kept, 1);
  return kept;
}

std::string Shape::to_string() const {
  std::vector<std::string> parts;
  for (size_t axis = 0; axis < rank; ++axis) parts.push_back(std::to_string(extents[axis]));
  return "[" + join(parts, ", ") + "]";
}

std::string Shape::coordinates(size_t index) const {
  Shape place = *this;
  for (size_t axis = 0; axis < rank; ++axis) place.extents[axis] = index / stride(axis) % extents[axis];
  return place.to_string();
}

Region Region::whole(const Shape& shape) {
  Region region{.shape = shape};
  for (size_t axis = 0; axis < shape.rank; ++axis) region.strides[axis] = shape.stride(axis);
  return region;
}

Region Region::flat(size_t first, size_t count) { return {first, {count}, {1}}; }

bool Region::is_contiguous() const { return span().size() == count(); }

Range Region::span() const { return {first, count() == 0 ? first : index(count() - 1) + 1}; }

size_t Region::index(size_t position) const {
  size_t flat_index = first;
  for (size_t axis = shape.rank; axis-- > 1;) {
    flat_index += position % shape[axis] * strides[axis];
    position /= shape[axis];
  }
  return flat_index + position * strides[0];
}

void Region::for_each_run(Range positions, size_t longest, FunctionRef<void(Run, size_t)> visit) const {
  const Region simple = simplified(*this);
  const size_t last = simple.shape.rank - 1;
  const size_t row = simple.shape[last];
  for (size_t at = positions.begin; at < positions.end;) {
    const size_t length = std::min({longest, positions.end - at, row - at % row});
    visit({simple.index(at), simple.strides[last], length}, at);
    at += length;
  }
}

bool Region::overlaps(const Region& other) const {
  if (!span().overlaps(other.span())) return false;
  if (is_contiguous() && other.is_contiguous()) return true;
  const bool smaller = count() <= other.count();
  const Region& few = smaller ? *this : other;
  const Region many = simplified(smaller ? other : *this);
  for (size_t position = 0; position < few.count(); ++position) {
    if (holds_element(many, few.index(position))) return true;
  }
  return false;
}

}  // namespace clpipe::core
