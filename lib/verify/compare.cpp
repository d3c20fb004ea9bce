#include "verify/compare.hpp"

#include <algorithm>
#include <cmath>

#include "base/checked.hpp"
#include "data/elements.hpp"
#include "verify/element_test.hpp"

namespace clpipe::core {
namespace {

/// What one share of the region gave.
struct Tally {
  Differences found;
  long double worst_distance = -1;
  /// For `norm`. A long double holds the square of any double.
  long double difference_squared = 0;
  long double expected_squared = 0;
  bool met_non_finite = false;

  void add(const Tally& later) {
    found.count += later.found.count;
    found.unwritten += later.found.unwritten;
    for (const Difference& each : later.found.first) {
      if (found.first.size() < Differences::most_listed) found.first.push_back(each);
    }
    if (later.worst_distance > worst_distance) {
      worst_distance = later.worst_distance;
      found.worst = later.found.worst;
    }
    difference_squared += later.difference_squared;
    expected_squared += later.expected_squared;
    met_non_finite = met_non_finite || later.met_non_finite;
  }
};

void tally_element(const Comparison& comparison, size_t position, const std::byte* actual,
                   const std::byte* expected, Tally& tally) {
  bool differs = false;
  bool unwritten = false;
  for (const size_t index : comparison.slots) {
    const Slot& slot = comparison.buffer.type.slots()[index];
    const Number a = load_value(slot.scalar, actual + slot.offset);
    const Number e = load_value(slot.scalar, expected + slot.offset);
    if (comparison.tolerance.norm && std::isfinite(e.as_real())) {
      tally.expected_squared += static_cast<long double>(e.as_real()) * e.as_real();
    }
    if (passes(a, e, slot.scalar, comparison.tolerance)) continue;

    const long double apart = distance(a, e);
    if (std::isinf(apart)) {
      tally.met_non_finite = true;
    } else {
      tally.difference_squared += apart * apart;
    }
    const auto difference = [&] { return Difference{comparison.region.index(position), index, e, a}; };
    if (!differs && tally.found.first.size() < Differences::most_listed)
      tally.found.first.push_back(difference());
    if (apart > tally.worst_distance) {
      tally.worst_distance = apart;
      tally.found.worst = difference();
    }
    differs = true;
    unwritten = unwritten || comparison.poison.matches(a, slot.scalar);
  }
  tally.found.count += differs ? 1 : 0;
  tally.found.unwritten += unwritten ? 1 : 0;
}

Tally tally_share(const Comparison& comparison, Range share) {
  const Type& type = comparison.buffer.type;
  const bool has_quick_test = !type.is_struct() && type.width() != 3 && !comparison.tolerance.norm;
  Tally tally;
  for_each_block(comparison, share, [&](Range block, const std::byte* actual, const std::byte* expected) {
    if (has_quick_test &&
        surely_pass(actual, expected, block.size() * type.width(), type.scalar(), comparison.tolerance)) {
      return;
    }
    for (size_t k = 0; k < block.size(); ++k) {
      tally_element(comparison, block.begin + k, actual + k * type.size(), expected + k * type.size(), tally);
    }
  });
  return tally;
}

}  // namespace

void for_each_block(const Comparison& comparison, Range positions, BlockVisitor visit) {
  constexpr size_t block_bytes = size_t{1} << 16;
  const size_t size = comparison.buffer.type.size();
  const size_t length = std::min(positions.size(), std::max<size_t>(block_bytes / size, 1));
  const Region& region = comparison.region;
  const bool contiguous = region.is_contiguous();
  std::vector<std::byte> expected(length * size);
  std::vector<std::byte> gathered(contiguous ? 0 : length * size);
  for (size_t begin = positions.begin; begin < positions.end; begin += length) {
    const Range block{begin, std::min(positions.end, begin + length)};
    if (begin == positions.begin || !comparison.expected.is_uniform())
      comparison.expected.read(block, expected.data());
    if (!contiguous) gather(comparison.actual, region, block, size, gathered.data());
    visit(block, contiguous ? comparison.actual + (region.first + begin) * size : gathered.data(),
          expected.data());
  }
}

Differences compare(const Comparison& comparison) {
  const size_t size = comparison.buffer.type.size();
  const size_t count = comparison.region.count();
  std::vector<Tally> shares(ceil_div(count, share_length(size)));
  for_each_share({0, count}, size, [&](Range share) {
    shares[share.begin / share_length(size)] = tally_share(comparison, share);
  });
  Tally total;
  for (const Tally& share : shares) total.add(share);
  if (!comparison.tolerance.norm || total.met_non_finite || total.found.count == 0) return total.found;

  const long double ratio = std::sqrt(total.difference_squared / total.expected_squared);
  if (ratio <= *comparison.tolerance.norm) return {};
  total.found.relative_norm = static_cast<double>(ratio);
  return total.found;
}

}  // namespace clpipe::core
