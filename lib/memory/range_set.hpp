#pragma once

#include <map>
#include <vector>

#include "data/region.hpp"

namespace clpipe::core {

/// A set of bytes, kept as ranges that neither overlap nor touch.
class RangeSet {
 public:
  bool empty() const { return ends_.empty(); }
  /// Allocates nothing if the set has the range already.
  void add(Range range);
  void remove(Range range);
  /// The parts of `range` that are in the set, in order.
  std::vector<Range> within(Range range) const;
  bool overlaps(const RangeSet& other) const;

 private:
  /// Each range's end, by its beginning.
  std::map<size_t, size_t> ends_;
};

}  // namespace clpipe::core
