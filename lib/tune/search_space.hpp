#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expand/sweep_sampler.hpp"
#include "tune/gaussian_process.hpp"

namespace clpipe::core {

/// The cases that one search of `clpipe tune` may try: which of them are near each other, and a random sample
/// that grows as it is needed. It never lists them all.
class SearchSpace {
 public:
  /// `sampler` draws the cases of `sweep` that have the pinned values. `sweep` must outlive this.
  SearchSpace(const Sweep& sweep, SweepSampler sampler, const std::vector<SweepSampler::Pin>& pins);

  /// The cases drawn so far, in their random order.
  std::span<const SweepPoint> sample() const { return sample_; }
  bool is_sampled_whole() const { return sampler_.is_exhausted(); }
  /// Draws until the sample has this size, or SweepSampler::effort has reached the limit.
  void grow_sample(size_t size, uint64_t most_effort);
  /// Draws one more case, or returns false if there is none. It throws as SweepSampler::next does.
  bool draw();

  /// The numbers that describe a case to the search's model. Each axis gives up to three: which value it has,
  /// where that lies in its list, and whether it is a power of two.
  Features features_of(SweepPoint point) const;
  /// How much each feature is thought to matter before anything has been measured.
  const std::vector<double>& prior_weights() const { return weights_; }

  /// The cases that differ from this one on one axis. A long axis gives only some, most of them close by.
  std::vector<SweepPoint> neighbours(SweepPoint point) const;
  /// Changes the point's values on two axes, which `key` picks at random, or returns nothing if the result is
  /// not a case. This has nothing to do with `--mutate`.
  std::optional<SweepPoint> mutant(SweepPoint point, uint64_t key) const;

 private:
  /// All the axes of one name. A grid, which is one map of the sweep, has at most one of them.
  struct Dimension {
    std::string name;
    bool has_order = false;
    bool has_powers_of_two = false;
  };

  /// The axes of the point's grid that are neither pinned nor down to one value.
  std::vector<size_t> free_axes(SweepPoint point) const;

  const Sweep& sweep_;
  SweepSampler sampler_;
  std::vector<SweepPoint> sample_;
  std::vector<Dimension> dimensions_;
  /// By grid and dimension: the index of the axis, if the grid has it.
  std::vector<std::vector<std::optional<size_t>>> axes_;
  std::vector<double> weights_;
};

}  // namespace clpipe::core
