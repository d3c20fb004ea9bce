#include "tune/gaussian_process.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace clpipe::core {
namespace {

double normal_share_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double normal_density(double z) {
  return std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

double dot_product(const double* a, const double* b, size_t count) {
  double sum = 0;
  for (size_t k = 0; k < count; ++k) sum += a[k] * b[k];
  return sum;
}

/// The slopes of the observations' log likelihood along the logarithms of the weights, the scale and the
/// noise.
std::vector<double> likelihood_slopes(const Covariance& covariance,
                                      std::span<const Observation> observations) {
  const size_t count = observations.size();
  const size_t features = covariance.weights.size();
  CholeskyFactor factor;
  std::vector<std::vector<double>> covariances(count);
  std::vector<double> whitened;
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < i; ++j)
      covariances[i].push_back(covariance.between(*observations[i].at, *observations[j].at));
    factor.append(covariances[i], covariance.scale + covariance.noise);
    whitened.push_back(observations[i].value);
  }
  factor.solve(whitened);

  // For the covariance matrix K and the values y, a slope is half the sum of (a a' - inverse(K)) times the
  // derivative of K, element by element, where K a = y.
  std::vector<std::vector<double>> inverse_factor(count, std::vector<double>(count));
  std::vector<double> a(count);
  std::vector<double> slopes(features + 2);
  for (size_t i = 0; i < count; ++i) {
    inverse_factor[i][i] = 1;
    factor.solve(inverse_factor[i]);
    const double* const column = &inverse_factor[i][i];
    a[i] = dot_product(column, &whitened[i], count - i);
    const double own = (a[i] * a[i] - dot_product(column, column, count - i)) / 2;
    slopes[features] += own * covariance.scale;
    slopes[features + 1] += own * covariance.noise;
    for (size_t j = 0; j < i; ++j) {
      const double share =
          (a[i] * a[j] - dot_product(column, &inverse_factor[j][i], count - i)) * covariances[i][j];
      slopes[features] += share;
      const double* const first = observations[i].at->data();
      const double* const second = observations[j].at->data();
      double* const slope = slopes.data();
      for (size_t k = 0; k < features; ++k) {
        const double gap = std::fabs(first[k] - second[k]);
        slope[k] -= share * (gap < 1 ? gap : 1);
      }
    }
  }
  for (size_t k = 0; k < features; ++k) slopes[k] *= covariance.weights[k];
  return slopes;
}

}  // namespace

double Covariance::between(const Features& a, const Features& b) const {
  const double* const first = a.data();
  const double* const second = b.data();
  const double* const weight = weights.data();
  double distance = 0;
  for (size_t k = 0, count = weights.size(); k < count; ++k) {
    const double gap = std::fabs(first[k] - second[k]);
    distance += weight[k] * (gap < 1 ? gap : 1);
  }
  return scale * std::exp(-distance);
}

/// It climbs by resilient propagation: each number has a step of its own, which grows while its slope keeps
/// its sign.
Covariance fit_covariance(const Covariance& prior, std::span<const Observation> observations) {
  constexpr int rounds = 15;
  constexpr double prior_variance = 1;
  Covariance fitted = prior;
  std::vector<double*> numbers;
  for (double& weight : fitted.weights) numbers.push_back(&weight);
  numbers.insert(numbers.end(), {&fitted.scale, &fitted.noise});
  // The logarithm of each number over its prior, and the last change of that.
  std::vector<double> offsets(numbers.size());
  std::vector<double> steps(numbers.size());
  for (int round = 0; round < rounds; ++round) {
    const std::vector<double> slopes = likelihood_slopes(fitted, observations);
    for (size_t k = 0; k < numbers.size(); ++k) {
      const double slope = slopes[k] - offsets[k] / prior_variance;
      steps[k] = round == 0 ? std::copysign(0.3, slope) : steps[k] * (slope * steps[k] > 0 ? 1.2 : -0.5);
      offsets[k] += steps[k];
      *numbers[k] *= std::exp(steps[k]);
    }
  }
  return fitted;
}

void CholeskyFactor::append(std::vector<double> covariances, double variance) {
  solve(covariances);
  for (size_t k = 0; k < columns_.size(); ++k) columns_[k].push_back(covariances[k]);
  const double left = variance - dot_product(covariances.data(), covariances.data(), covariances.size());
  columns_.push_back({std::sqrt(std::max(left, 1e-9))});
}

void CholeskyFactor::solve(std::vector<double>& values) const {
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] == 0) continue;
    const double* const column = columns_[i].data();
    double* const rest = &values[i];
    const double solved = rest[0] /= column[0];
    for (size_t j = 1, count = values.size() - i; j < count; ++j) rest[j] -= column[j] * solved;
  }
}

GaussianProcess::GaussianProcess(Covariance covariance, std::span<const Observation> observations,
                                 std::span<const Features* const> pending)
    : covariance_(std::move(covariance)) {
  for (const Observation& observation : observations) {
    add(*observation.at);
    whitened_.push_back(observation.value);
  }
  factor_.solve(whitened_);
  for (const Features* at : pending) add(*at);
}

std::vector<double> GaussianProcess::covariances_with(const Features& at) const {
  std::vector<double> covariances(points_.size());
  for (size_t k = 0; k < points_.size(); ++k) covariances[k] = covariance_.between(at, *points_[k]);
  return covariances;
}

void GaussianProcess::add(const Features& at) {
  factor_.append(covariances_with(at), covariance_.scale + covariance_.noise);
  points_.push_back(&at);
}

double GaussianProcess::expected_improvement(const Features& at, double least) const {
  std::vector<double> solved = covariances_with(at);
  factor_.solve(solved);
  const double mean = dot_product(solved.data(), whitened_.data(), whitened_.size());
  const double variance = covariance_.scale - dot_product(solved.data(), solved.data(), solved.size());
  const double deviation = std::sqrt(std::max(variance, 1e-9));
  const double z = (least - mean) / deviation;
  return deviation * (z * normal_share_below(z) + normal_density(z));
}

/// Newton's method, which cannot overshoot from 0.
double normal_quantile(double share) {
  double z = 0;
  for (int round = 0; round < 12; ++round) z -= (normal_share_below(z) - share) / normal_density(z);
  return z;
}

}  // namespace clpipe::core
