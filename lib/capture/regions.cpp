#include "capture/regions.hpp"

#include <algorithm>

namespace clpipe::core {

std::vector<CapturedRegion> regions_of(const MemoryBox& box, size_t slot, const CapturedMemory& memory) {
  const size_t size = memory.type.size();
  if (box.is_contiguous()) return {{slot, box.offset / size, {box.size() / size}}};
  // Only an image has three axes, and its boxes always suit them.
  const Shape& shape = memory.shape;
  if (shape.rank == 3) return {{slot, box.offset / size, {box.slices, box.rows, box.width / size}}};
  const bool suits_rows = shape.rank == 2 && shape[1] * size == box.row_pitch &&
                          box.slice_pitch % box.row_pitch == 0 &&
                          box.offset % box.row_pitch + box.width <= box.row_pitch;
  std::vector<CapturedRegion> regions;
  for (uint64_t row = 0; row < box.rows * box.slices; row += suits_rows ? box.rows : 1) {
    regions.push_back({slot, box.row_offset(row) / size,
                       suits_rows ? Shape{box.rows, box.width / size} : Shape{box.width / size}});
  }
  return regions;
}

std::vector<std::pair<CapturedRegion, CapturedRegion>> flat_pairs(const RecordedCopy& copy,
                                                                  const CaptureSurvey& survey) {
  // Where neither box is contiguous, their rows are equally long.
  const auto run_of = [](const MemoryBox& box) { return box.is_contiguous() ? box.size() : box.width; };
  const uint64_t run = std::min(run_of(copy.from), run_of(copy.to));
  const auto region = [&](const MemoryBox& box, uint64_t done) {
    const size_t slot = *survey.slots[box.memory];
    const size_t size = survey.memory[slot].type.size();
    return CapturedRegion{slot, (box.row_offset(done / box.width) + done % box.width) / size, {run / size}};
  };
  std::vector<std::pair<CapturedRegion, CapturedRegion>> pairs;
  for (uint64_t done = 0; done < copy.from.size(); done += run)
    pairs.emplace_back(region(copy.from, done), region(copy.to, done));
  return pairs;
}

StepText region_text(const CapturedRegion& region, const CapturedMemory& memory, std::string_view quote) {
  StepText text;
  if (region.shape.count() == memory.shape.count()) return text.memory(region.slot);
  (text << quote).memory(region.slot) << "[";
  for (size_t axis = 0; axis < region.shape.rank; ++axis) {
    const size_t start =
        region.shape.rank == 1 ? region.first : region.first / memory.shape.stride(axis) % memory.shape[axis];
    ((text << (axis > 0 ? ", " : "")).integer(start) << ":").integer(start + region.shape[axis]);
  }
  return text << "]" << quote;
}

}  // namespace clpipe::core
