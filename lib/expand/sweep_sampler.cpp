#include "expand/sweep_sampler.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "expand/grid.hpp"

namespace clpipe::core {
namespace {

/// What may be spent on finding one case, in points that the quick part of `where` drops.
constexpr uint64_t most_effort_for_a_case = 10'000'000;
/// What a point costs that needs a scope of its own.
constexpr uint64_t effort_of_a_scope = 20;

std::optional<uint64_t> place_labelled(const SweepAxis& axis, const std::string& label) {
  for (const uint64_t place : axis.places_starting(label)) {
    if (axis.label(place) == label) return place;
  }
  return std::nullopt;
}

}  // namespace

/// This is the last step of SplitMix64.
uint64_t scramble(uint64_t key, uint64_t value) {
  uint64_t bits = key + (value + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

SweepSampler::SweepSampler(const Sweep& sweep, uint64_t seed, const std::vector<Pin>& pins,
                           std::function<bool(SweepPoint)> wanted)
    : sweep_(sweep), seed_(scramble(0, seed)), wanted_(std::move(wanted)) {
  for (uint32_t which = 0; which < sweep.grids().size(); ++which) {
    const Grid& grid = sweep.grids()[which];
    Slice slice{which, std::vector<std::optional<uint64_t>>(grid.axes.size()), total_};
    SweepIndex size = grid.size;
    for (const auto& [name, label] : pins) {
      const auto axis = std::ranges::find(grid.axes, name, &SweepAxis::name);
      if (axis == grid.axes.end() && !label) continue;
      const auto place = axis != grid.axes.end() && label ? place_labelled(*axis, *label) : std::nullopt;
      size = place ? size / axis->size() : 0;
      if (place) slice.pinned[axis - grid.axes.begin()] = place;
    }
    if (size > 0) slices_.push_back(std::move(slice));
    total_ += size;
    if (std::max(total_, grid.size) >= largest_grid)
      fail_input(grid.axes.at(0).where(), "the sweep is past the limit of 2 ** 126 cases before 'where'");
  }
  while (total_ > SweepIndex{1} << (2 * half_bits_)) ++half_bits_;
}

/// A Feistel network, which is one-to-one whatever its rounds compute.
SweepIndex SweepSampler::permuted(SweepIndex counter) const {
  const uint64_t mask = (uint64_t{1} << half_bits_) - 1;
  auto left = static_cast<uint64_t>(counter >> half_bits_);
  uint64_t right = static_cast<uint64_t>(counter) & mask;
  // Narrow halves mix slowly.
  const uint64_t rounds = half_bits_ < 8 ? 12 : 4;
  for (uint64_t round = 0; round < rounds; ++round) {
    const uint64_t mixed = left ^ (scramble(seed_ + round * 0xd1b54a32d192ed03, right) & mask);
    left = right;
    right = mixed;
  }
  return SweepIndex{left} << half_bits_ | right;
}

std::optional<SweepPoint> SweepSampler::draw() {
  SweepIndex index = permuted(counter_++);
  while (index >= total_) index = permuted(counter_++);
  ++drawn_;
  const Slice& slice =
      slices_.size() == 1 ? slices_[0] : *(std::ranges::upper_bound(slices_, index, {}, &Slice::start) - 1);
  const std::vector<SweepAxis>& axes = sweep_.grids()[slice.grid].axes;
  index -= slice.start;
  places_.resize(axes.size());
  for (size_t k = 0; k < axes.size(); ++k) {
    const uint64_t size = slice.pinned[k] ? 1 : axes[k].size();
    const SweepIndex rest = index / size;
    places_[k] = slice.pinned[k].value_or(static_cast<uint64_t>(index - rest * size));
    index = rest;
  }
  const bool is_ruled_out = sweep_.rules_out(slice.grid, places_);
  effort_ += is_ruled_out ? 1 : effort_of_a_scope;
  return is_ruled_out ? std::nullopt : admit(slice.grid, places_);
}

std::optional<SweepPoint> SweepSampler::admit(uint32_t grid, const std::vector<uint64_t>& places) const {
  const std::optional<SweepPoint> point = sweep_.admit({grid, 0, sweep_.grids()[grid].index_of(places)});
  return point && (!wanted_ || wanted_(*point)) ? point : std::nullopt;
}

std::optional<SweepPoint> SweepSampler::next_within(uint64_t most_effort) {
  while (!is_exhausted() && effort_ < most_effort) {
    const std::optional<SweepPoint> point = draw();
    if (!point) continue;
    ++found_;
    return point;
  }
  return std::nullopt;
}

std::optional<SweepPoint> SweepSampler::next() {
  // A sweep that could be listed is always walked to its end.
  const std::optional<SweepPoint> point =
      next_within(total_ <= most_effort_for_a_case ? UINT64_MAX : effort_ + most_effort_for_a_case);
  if (point || is_exhausted()) return point;
  const Expression* where = sweep_.grids()[slices_[0].grid].where;
  fail_input(
      where != nullptr ? where->where : Location(),
      fmt::format(
          "{} keeps too few cases to find: {} among {} random points, of the {:.3g} that the axes give",
          !wanted_           ? "'where'"
          : where != nullptr ? "'where', with --filter,"
                             : "--filter",
          found_ == 0 ? "none" : std::to_string(found_), static_cast<uint64_t>(drawn_),
          static_cast<double>(total_)),
      {"shorten the axes; or where one value follows from others, compute it as a param in place of sweeping "
       "it"});
}

}  // namespace clpipe::core
