#include <random>

#include "schedule/overlap_index.hpp"
#include "support/catch.hpp"

namespace clpipe::core {
namespace {

TEST_CASE("an OverlapIndex finds what a search of every range finds") {
  std::mt19937 random(GENERATE(1, 2, 3, 4));
  const auto any_range = [&] {
    const size_t begin = random() % 60;
    return random() % 16 == 0 ? Range{0, SIZE_MAX}
                              : Range{begin, begin + random() % (random() % 4 == 0 ? 40 : 4)};
  };
  for (size_t count = 0; count < 40; ++count) {
    std::vector<Range> ranges;
    while (ranges.size() < count) ranges.push_back(any_range());
    const OverlapIndex index(ranges);
    for (int query = 0; query < 100; ++query) {
      const Range wanted = any_range();
      const size_t end = random() % (count + 1);
      std::optional<size_t> expected;
      for (size_t k = 0; k < end; ++k) {
        if (ranges[k].overlaps(wanted)) expected = k;
      }
      REQUIRE(index.last_before(end, wanted) == expected);
    }
  }
}

}  // namespace
}  // namespace clpipe::core
