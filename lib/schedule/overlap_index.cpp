#include "schedule/overlap_index.hpp"

#include <algorithm>
#include <bit>

namespace clpipe::core {

/// Calls `inside` for the fewest nodes that together make up `range`, and `at_end` for each node that holds
/// its first or last gap. Two ranges overlap if, and only if, an `inside` node of one is any node of the
/// other.
template <class Inside, class AtEnd>
void OverlapIndex::for_each_node(Range range, Inside inside, AtEnd at_end) const {
  if (range.empty()) return;
  // Gap k ends at edge k, and the last gap has no end.
  const size_t leaves = nodes_.size() / 2;
  const size_t first = leaves + (std::ranges::upper_bound(edges_, range.begin) - edges_.begin());
  const size_t last = leaves + (std::ranges::lower_bound(edges_, range.end) - edges_.begin());
  for (size_t begin = first, end = last + 1; begin < end; begin /= 2, end /= 2) {
    if (begin % 2 == 1) inside(begin++);
    if (end % 2 == 1) inside(--end);
  }
  for (size_t left = first, right = last; left > 0; left /= 2, right /= 2) {
    at_end(left);
    if (right != left) at_end(right);
  }
}

OverlapIndex::OverlapIndex(const std::vector<Range>& ranges) {
  for (const Range range : ranges) edges_.insert(edges_.end(), {range.begin, range.end});
  std::ranges::sort(edges_);
  edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
  nodes_.resize(2 * std::bit_ceil(edges_.size() + 1));
  for (size_t position = 0; position < ranges.size(); ++position) {
    for_each_node(
        ranges[position], [&](size_t node) { nodes_[node].covering.push_back(position); },
        [&](size_t node) { nodes_[node].ending.push_back(position); });
  }
}

std::optional<size_t> OverlapIndex::last_before(size_t end, Range wanted) const {
  std::optional<size_t> found;
  const auto search = [&](const std::vector<size_t>& positions) {
    const auto past = std::ranges::lower_bound(positions, end);
    if (past != positions.begin()) found = std::max(found.value_or(0), *(past - 1));
  };
  const auto search_both = [&](size_t node) {
    search(nodes_[node].covering);
    search(nodes_[node].ending);
  };
  for_each_node(wanted, search_both, [&](size_t node) { search(nodes_[node].covering); });
  return found;
}

}  // namespace clpipe::core
