#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace clpipe::core {

/// A point as the model sees it. Two points differ in a feature by the gap between their values, up to 1.
using Features = std::vector<double>;

/// `scale * exp(-sum(weight * difference))` over the features. Each observation adds `noise` to its own
/// variance.
struct Covariance {
  std::vector<double> weights;
  double scale = 1;
  double noise = 0.01;

  double between(const Features& a, const Features& b) const;
};

struct Observation {
  const Features* at = nullptr;
  double value = 0;
};

/// The most probable covariance for the observations, under log-normal priors about the numbers of `prior`.
Covariance fit_covariance(const Covariance& prior, std::span<const Observation> observations);

/// The lower Cholesky factor L of a covariance matrix, which grows by a row at a time.
class CholeskyFactor {
 public:
  /// Adds a point, given its covariances with the earlier ones and its own variance.
  void append(std::vector<double> covariances, double variance);
  /// Replaces `values` by the x for which L x = values.
  void solve(std::vector<double>& values) const;

 private:
  /// Each starts at the diagonal.
  std::vector<std::vector<double>> columns_;
};

/// A Gaussian process with a mean of zero, given some observations.
class GaussianProcess {
 public:
  /// The `pending` points are being measured. They are taken to give what the others predict, which leaves
  /// little to learn near them. All the points must outlive this.
  GaussianProcess(Covariance covariance, std::span<const Observation> observations,
                  std::span<const Features* const> pending);

  /// By how much the value at this point is expected to lie below `least`, with 0 for any value above it.
  double expected_improvement(const Features& at, double least) const;

 private:
  std::vector<double> covariances_with(const Features& at) const;
  void add(const Features& at);

  Covariance covariance_;
  std::vector<const Features*> points_;
  CholeskyFactor factor_;
  /// The observed values, after CholeskyFactor::solve.
  std::vector<double> whitened_;
};

/// The value below which this share of a standard normal distribution lies.
double normal_quantile(double share);

}  // namespace clpipe::core
