#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "capture/recording.hpp"
#include "capture/spelling.hpp"
#include "capture/survey.hpp"

namespace clpipe::core {

/// Elements of a captured pipeline's memory that one region can name.
struct CapturedRegion {
  size_t slot = 0;
  /// The flat index of its first element.
  size_t first = 0;
  /// With one extent it is a flat run of elements. Otherwise it has an extent for each axis of the memory.
  Shape shape;
};

/// Regions that cover a box, in order. There is one for each row if the memory's shape does not suit the box.
std::vector<CapturedRegion> regions_of(const MemoryBox& box, size_t slot, const CapturedMemory& memory);

/// Pairs of flat regions, of equal sizes in bytes, that cover two boxes of one size.
std::vector<std::pair<CapturedRegion, CapturedRegion>> flat_pairs(const RecordedCopy& copy,
                                                                  const CaptureSurvey& survey);

/// `a`, `a[2:6]` or `a[0:4, 1:3]`. `quote` goes around all but the first.
StepText region_text(const CapturedRegion& region, const CapturedMemory& memory,
                     std::string_view quote = "\"");

}  // namespace clpipe::core
