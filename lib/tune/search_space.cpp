#include "tune/search_space.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <functional>
#include <set>
#include <utility>

#include "expand/grid.hpp"

namespace clpipe::core {
namespace {

/// An axis with more values than this is not walked whole.
constexpr uint64_t longest_short_axis = 32;

bool spells_power_of_two(const std::string& label) {
  uint64_t value = 0;
  const char* const end = label.data() + label.size();
  return std::from_chars(label.data(), end, value).ptr == end && std::has_single_bit(value);
}

}  // namespace

SearchSpace::SearchSpace(const Sweep& sweep, SweepSampler sampler, const std::vector<SweepSampler::Pin>& pins)
    : sweep_(sweep), sampler_(std::move(sampler)), axes_(sweep.grids().size()) {
  std::set<std::string> seen;
  for (const SweepSampler::Pin& pin : pins) seen.insert(pin.first);
  for (const Grid& grid : sweep.grids()) {
    for (const SweepAxis& axis : grid.axes) {
      if (seen.insert(axis.name()).second && (axis.size() > 1 || axes_.size() > 1))
        dimensions_.push_back({axis.name()});
    }
  }
  for (Dimension& dimension : dimensions_) {
    std::set<bool> are_powers;
    for (size_t which = 0; which < axes_.size(); ++which) {
      const std::vector<SweepAxis>& axes = sweep.grids()[which].axes;
      const auto axis = std::ranges::find(axes, dimension.name, &SweepAxis::name);
      axes_[which].push_back(axis != axes.end() ? std::optional<size_t>(axis - axes.begin()) : std::nullopt);
      if (axis == axes.end() || axis->size() <= 2) continue;
      dimension.has_order = true;
      for (uint64_t place = 0; place < std::min(axis->size(), longest_short_axis); ++place)
        are_powers.insert(spells_power_of_two(axis->label(place)));
    }
    dimension.has_powers_of_two = are_powers.size() == 2;
    weights_.push_back(0.1);
    if (dimension.has_order) weights_.push_back(0.5);
    if (dimension.has_powers_of_two) weights_.push_back(0.3);
  }
}

void SearchSpace::grow_sample(size_t size, uint64_t most_effort) {
  while (sample_.size() < size) {
    const std::optional<SweepPoint> point = sampler_.next_within(most_effort);
    if (!point) return;
    sample_.push_back(*point);
  }
}

bool SearchSpace::draw() {
  const std::optional<SweepPoint> point = sampler_.next();
  if (point) sample_.push_back(*point);
  return point.has_value();
}

Features SearchSpace::features_of(SweepPoint point) const {
  const Grid& grid = sweep_.grids()[point.grid];
  std::vector<uint64_t> places;
  grid.locate(point.index, places);
  Features features;
  features.reserve(weights_.size());
  for (size_t k = 0; k < dimensions_.size(); ++k) {
    const std::optional<size_t> axis = axes_[point.grid][k];
    const std::string label = axis ? grid.axes[*axis].label(places[*axis]) : "";
    const uint64_t last = axis ? grid.axes[*axis].size() - 1 : 0;
    // Any two whole numbers are the full distance apart.
    features.push_back(static_cast<uint32_t>(std::hash<std::string>()(label)));
    if (dimensions_[k].has_order)
      features.push_back(last > 0 ? static_cast<double>(places[*axis]) / static_cast<double>(last) : 0.5);
    if (dimensions_[k].has_powers_of_two) features.push_back(spells_power_of_two(label) ? 1 : 0);
  }
  return features;
}

std::vector<size_t> SearchSpace::free_axes(SweepPoint point) const {
  std::vector<size_t> free;
  for (const std::optional<size_t> axis : axes_[point.grid]) {
    if (axis && sweep_.grids()[point.grid].axes[*axis].size() > 1) free.push_back(*axis);
  }
  return free;
}

std::vector<SweepPoint> SearchSpace::neighbours(SweepPoint point) const {
  const Grid& grid = sweep_.grids()[point.grid];
  std::vector<uint64_t> places;
  grid.locate(point.index, places);
  std::vector<SweepPoint> found;
  for (const size_t axis : free_axes(point)) {
    const uint64_t size = grid.axes[axis].size();
    const uint64_t own = places[axis];
    const auto add = [&](uint64_t place) {
      places[axis] = place;
      if (const std::optional<SweepPoint> other = sampler_.admit(point.grid, places)) found.push_back(*other);
    };
    for (uint64_t gap = 1; gap < size;
         gap += size <= longest_short_axis ? 1 : std::min(1 + gap / 3, size - gap)) {
      if (gap <= own) add(own - gap);
      if (gap < size - own) add(own + gap);
    }
    places[axis] = own;
  }
  return found;
}

std::optional<SweepPoint> SearchSpace::mutant(SweepPoint point, uint64_t key) const {
  const Grid& grid = sweep_.grids()[point.grid];
  std::vector<uint64_t> places;
  grid.locate(point.index, places);
  std::vector<size_t> free = free_axes(point);
  for (uint64_t change = 0; change < 2; ++change) {
    if (free.empty()) return std::nullopt;
    const auto axis = free.begin() + static_cast<ptrdiff_t>(scramble(key, 2 * change) % free.size());
    const uint64_t place = scramble(key, 2 * change + 1) % (grid.axes[*axis].size() - 1);
    places[*axis] = place + (place >= places[*axis] ? 1 : 0);
    free.erase(axis);
  }
  return sampler_.admit(point.grid, places);
}

}  // namespace clpipe::core
