#include "tools/bench_statistics.hpp"

#include <algorithm>
#include <cmath>

namespace clpipe::core {
namespace {

double quantile_of(const std::vector<double>& sorted, double fraction) {
  const double place = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(place);
  const size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], place - static_cast<double>(below));
}

/// For normal data, the spread is 0.6745 standard deviations, and a median errs 1.2533 times as much as a
/// mean.
double median_error(const Timing& timing) {
  return 1.2533 / 0.6745 * timing.spread / std::sqrt(std::max(1.0, static_cast<double>(timing.samples)));
}

double two_sided_noise(const Timing& a, const Timing& b) {
  constexpr double clock_grain = 1e-6;
  // Standard errors guard few samples. They vanish with many, but the drift from one run to the next does
  // not, so the middle halves of the two sets must also lie apart.
  return std::max({3 * std::hypot(median_error(a), median_error(b)), a.spread + b.spread, clock_grain});
}

}  // namespace

Timing timing_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  return {.median = quantile_of(samples, 0.5),
          .spread = (quantile_of(samples, 0.75) - quantile_of(samples, 0.25)) / 2,
          .least = samples.front(),
          .samples = samples.size()};
}

bool is_steady(const Timing& timing) {
  constexpr uint64_t fewest_samples = 10;
  return timing.samples >= fewest_samples && median_error(timing) <= 0.01 * timing.median;
}

double noise_between(const Timing& baseline, const Timing& now) {
  // Interference only adds time, so a long tail cannot excuse a run whose fastest repetition is slow too.
  return std::min(two_sided_noise(baseline, now),
                  now.median - now.least + two_sided_noise(baseline, baseline));
}

bool is_regression(const Timing& baseline, const Timing& now, double threshold) {
  return now.median - baseline.median > std::max(threshold * baseline.median, noise_between(baseline, now));
}

}  // namespace clpipe::core
