#pragma once

#include <vector>

#include "result/result.hpp"

namespace clpipe::core {

/// There must be at least one sample.
Timing timing_of(std::vector<double> samples);

/// More samples would hardly move the median: its standard error is within 1% of it.
bool is_steady(const Timing& timing);

/// The largest rise of the median that chance would explain.
double noise_between(const Timing& baseline, const Timing& now);

/// `now` is slower by more than `threshold`, a fraction of the baseline, and by more than the noise.
bool is_regression(const Timing& baseline, const Timing& now, double threshold);

}  // namespace clpipe::core
