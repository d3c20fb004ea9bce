#include "memory/range_set.hpp"

#include <algorithm>
#include <iterator>

namespace clpipe::core {
namespace {

/// The first range that ends at or after `at`.
template <class Map>
auto first_reaching(Map& ends, size_t at) {
  const auto after = ends.upper_bound(at);
  return after != ends.begin() && std::prev(after)->second >= at ? std::prev(after) : after;
}

}  // namespace

void RangeSet::add(Range range) {
  if (range.empty()) return;
  auto each = first_reaching(ends_, range.begin);
  if (each != ends_.end() && Range{each->first, each->second}.contains(range)) return;
  for (; each != ends_.end() && each->first <= range.end; each = ends_.erase(each)) {
    range = {std::min(range.begin, each->first), std::max(range.end, each->second)};
  }
  ends_.emplace(range.begin, range.end);
}

void RangeSet::remove(Range range) {
  if (range.empty()) return;
  for (auto each = first_reaching(ends_, range.begin + 1); each != ends_.end() && each->first < range.end;) {
    const Range cut{each->first, each->second};
    each = ends_.erase(each);
    if (cut.begin < range.begin) ends_.emplace(cut.begin, range.begin);
    if (cut.end > range.end) ends_.emplace(range.end, cut.end);
  }
}

std::vector<Range> RangeSet::within(Range range) const {
  std::vector<Range> parts;
  if (range.empty()) return parts;
  for (auto each = first_reaching(ends_, range.begin + 1); each != ends_.end() && each->first < range.end;
       ++each) {
    parts.push_back({std::max(range.begin, each->first), std::min(range.end, each->second)});
  }
  return parts;
}

bool RangeSet::overlaps(const RangeSet& other) const {
  return std::ranges::any_of(
      ends_, [&](const auto& each) { return !other.within({each.first, each.second}).empty(); });
}

}  // namespace clpipe::core
