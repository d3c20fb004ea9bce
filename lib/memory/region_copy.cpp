#include "memory/region_copy.hpp"

#include <algorithm>
#include <vector>

#include "data/elements.hpp"

namespace clpipe::core {
namespace {

/// One axis of a copy, with its strides in bytes.
struct CopyAxis {
  size_t extent = 1;
  size_t from_stride = 0;
  size_t to_stride = 0;
};

std::vector<CopyAxis> copy_axes(const Region& from, const Region& to, size_t size) {
  std::vector<CopyAxis> axes;
  size_t other = 0;
  for (size_t axis = 0; axis < from.shape.rank; ++axis) {
    if (from.shape[axis] == 1) continue;
    while (to.shape[other] == 1) ++other;
    axes.push_back({from.shape[axis], from.strides[axis] * size, to.strides[other++] * size});
  }
  return axes;
}

/// As few rectangles as the device can take, with offsets from each region's first element.
std::vector<CopyShape> rectangles(std::vector<CopyAxis> axes, size_t size, bool one_buffer) {
  CopyShape shape{.bytes = size};
  for (; !axes.empty() && axes.back().from_stride == shape.bytes && axes.back().to_stride == shape.bytes;
       axes.pop_back()) {
    shape.bytes *= axes.back().extent;
  }
  const auto usable_extent = [&](const CopyAxis& axis) {
    return one_buffer && axis.from_stride != axis.to_stride ? 0 : axis.extent;
  };
  if (const auto rows = std::ranges::max_element(axes, {}, usable_extent);
      rows != axes.end() && usable_extent(*rows) > 0) {
    shape.rows = rows->extent;
    shape.from_pitch = rows->from_stride;
    shape.to_pitch = rows->to_stride;
    axes.erase(rows);
  }
  std::vector<CopyShape> shapes{shape};
  for (const CopyAxis& axis : axes) {
    const size_t first_layer = shapes.size();
    for (size_t k = first_layer; k < first_layer * axis.extent; ++k) {
      CopyShape next = shapes[k - first_layer];
      next.from_offset += axis.from_stride;
      next.to_offset += axis.to_stride;
      shapes.push_back(next);
    }
  }
  return shapes;
}

}  // namespace

void copy_on_host(const std::byte* from, const Region& from_region, Storage& to, const Region& to_region,
                  size_t size) {
  const Range span = to_region.span().scaled(size);
  const bool contiguous = to_region.is_contiguous();
  std::byte* const target = contiguous ? to.overwrite(span) : to.modify(span);
  for_each_share({0, to_region.count()}, size, [&](Range share) {
    std::vector<std::byte> packed(contiguous ? 0 : share.size() * size);
    gather(from, from_region, share, size,
           contiguous ? target + span.begin + share.begin * size : packed.data());
    if (!contiguous) scatter(packed.data(), to_region, share, size, target);
  });
}

void copy_on_device(Queues& queues, Storage& from, const Region& from_region, Storage& to,
                    const Region& to_region, size_t size, bool records_event) {
  from.send();
  to.send();
  // A rectangle, or a copy within one buffer, is given the whole buffer: drivers test either for overlap
  // and for bounds by rules that parts would break.
  const bool by_parts = &from != &to && from_region.is_contiguous() && to_region.is_contiguous();
  const auto place_of = [&](Storage& storage, const Region& region) {
    const Range span = region.span().scaled(size);
    Storage::Place place = storage.place(by_parts ? span : storage.all());
    if (!by_parts) place.offset += span.begin;
    return place;
  };
  const Storage::Place source = place_of(from, from_region);
  const Storage::Place target = place_of(to, to_region);
  const Touch touches[] = {from.touch(source.touched, false), to.touch(target.touched, true)};
  std::vector<CopyShape> shapes = rectangles(copy_axes(from_region, to_region, size), size, &from == &to);
  for (CopyShape& shape : shapes) {
    shape.from_offset += source.offset;
    shape.to_offset += target.offset;
    const Submission command{Submission::Sort::copy, to.spec().name, shape.bytes * shape.rows,
                             records_event && &shape == &shapes.back()};
    queues.submit(command, touches, [&](Queue& queue, Token* done) {
      queue.copy(*source.buffer, *target.buffer, shape, done);
    });
  }
  to.note_device_use(to_region.span().scaled(size), true);
}

}  // namespace clpipe::core
