#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "expand/sweep.hpp"

namespace clpipe::core {

/// Mixes two numbers into one that looks random. It is the same on every machine.
uint64_t scramble(uint64_t key, uint64_t value);

/// Gives the cases of a sweep in a uniformly random order, each once, in flat memory. It walks a seeded
/// permutation of all the points, and passes over those that `where` drops.
class SweepSampler {
 public:
  /// The name of an axis and the label of a value. With no label, it stands for the maps that lack the axis.
  using Pin = std::pair<std::string, std::optional<std::string>>;

  /// It gives only the cases that have the pinned values, and that `wanted` accepts, if it is set.
  /// `sweep` must outlive it.
  SweepSampler(const Sweep& sweep, uint64_t seed, const std::vector<Pin>& pins = {},
               std::function<bool(SweepPoint)> wanted = nullptr);

  /// The next case, or none if there is no other. If `where` keeps too few to find, that is an input error.
  std::optional<SweepPoint> next();
  /// The same, but it gives none, and no error, once `effort()` has reached the limit.
  std::optional<SweepPoint> next_within(uint64_t most_effort);
  /// Counts the points that it has looked at, each by what it cost.
  uint64_t effort() const { return effort_; }
  /// How many points have the pinned values, before `where`.
  SweepIndex points() const { return total_; }
  bool is_exhausted() const { return drawn_ == total_; }

  /// The case at these places on a grid's axes, if it is one that may be given. Pinned axes are not tested.
  std::optional<SweepPoint> admit(uint32_t grid, const std::vector<uint64_t>& places) const;

 private:
  /// The points of one grid that have the pinned values.
  struct Slice {
    uint32_t grid = 0;
    /// For each axis: its place, if it is pinned.
    std::vector<std::optional<uint64_t>> pinned;
    /// How many points the earlier slices have.
    SweepIndex start = 0;
  };

  SweepIndex permuted(SweepIndex counter) const;
  std::optional<SweepPoint> draw();

  const Sweep& sweep_;
  uint64_t seed_;
  std::function<bool(SweepPoint)> wanted_;
  std::vector<Slice> slices_;
  SweepIndex total_ = 0;
  /// The permutation is of the numbers with twice this many bits.
  int half_bits_ = 4;
  SweepIndex counter_ = 0;
  SweepIndex drawn_ = 0;
  uint64_t found_ = 0;
  uint64_t effort_ = 0;
  std::vector<uint64_t> places_;
};

}  // namespace clpipe::core
