#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/type.hpp"

namespace clpipe::core {

/// How much of what a program read can be checked, going by replays.
struct CheckStability {
  /// For each scalar in order, whether it can be checked. Empty if all can.
  std::vector<bool> known;
  /// Why some cannot: they depend on memory that nothing wrote, or are never the same twice, as a clock's
  /// are.
  bool has_unwritten_values = false;
  bool has_wild_values = false;
  /// The difference to allow in reals that vary a little from run to run, or 0.
  double tolerance = 0;
  /// The elements are the same in every run, but not their order.
  bool is_unordered = false;
  /// It varies too much from run to run to be checked.
  bool is_erratic = false;

  bool is_exact() const { return known.empty() && tolerance == 0 && !is_unordered && !is_erratic; }
};

/// What the replays of one check gave. Each string has the same elements, as the device lays them out.
struct CheckSamples {
  std::string recorded;
  /// From replays that were all alike, in which unwritten memory held zeroes.
  std::vector<std::string> repeated;
  /// From replays in which unwritten memory held other values.
  std::vector<std::string> poisoned;
  /// The kernels use atomics, so a few replays may agree by chance. The recording then counts as one more.
  bool may_race = false;
};

CheckStability judge_stability(const Type& type, const CheckSamples& samples);

}  // namespace clpipe::core
