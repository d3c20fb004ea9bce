#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "data/region.hpp"

namespace clpipe::core {

/// For a fixed list of ranges, finds the last of its first so many that overlaps a given range. It is a
/// segment tree, so a query takes logarithmic time however many ranges overlap.
class OverlapIndex {
 public:
  explicit OverlapIndex(const std::vector<Range>& ranges);

  /// The highest position below `end` whose range overlaps `wanted`.
  std::optional<size_t> last_before(size_t end, Range wanted) const;

 private:
  /// Stands for a run of the gaps between neighbouring edges. Both lists hold positions, ascending.
  struct Node {
    /// Ranges that cover the whole run, and not the parent's.
    std::vector<size_t> covering;
    /// Ranges that begin or end in it.
    std::vector<size_t> ending;
  };

  template <class Inside, class AtEnd>
  void for_each_node(Range range, Inside inside, AtEnd at_end) const;

  /// Where any range begins or ends, ascending.
  std::vector<size_t> edges_;
  /// Node k has children 2k and 2k + 1, and the second half are the leaves.
  std::vector<Node> nodes_;
};

}  // namespace clpipe::core
