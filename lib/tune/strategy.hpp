#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "tune/search_space.hpp"

namespace clpipe::core {

/// Chooses the case to try next, by Bayesian optimisation. A choice follows from the seed and the tries
/// before it, so a search that is taken up again goes on as it would have.
class Strategy {
 public:
  /// `space` must outlive this.
  Strategy(SearchSpace& space, uint64_t seed);

  /// Notes that a try has begun. Tries are numbered from 0 in this order.
  void add(SweepPoint point);
  /// A lower loss is better. A try that went wrong has an infinite one.
  void set_loss(size_t number, double loss) { tries_[number].loss = loss; }
  bool has_tried(SweepPoint point) const { return tried_.contains({point.grid, point.index}); }

  /// A case that has not been tried, or none if there is no other. It goes by the losses of the first `known`
  /// tries. It throws as SweepSampler::next does.
  std::optional<SweepPoint> choose(size_t known);

 private:
  struct Try {
    SweepPoint point;
    Features features;
    double loss = 0;
  };

  std::optional<SweepPoint> choose_at_random();
  /// The first `known` tries, the best first.
  std::vector<const Try*> ranked(size_t known) const;
  static std::vector<Observation> observations(const std::vector<const Try*>& ranking, size_t most);
  void update_covariance(size_t known);
  std::vector<SweepPoint> candidates(const std::vector<const Try*>& ranking);

  SearchSpace& space_;
  uint64_t seed_;
  std::deque<Try> tries_;
  std::set<std::pair<uint32_t, SweepIndex>> tried_;
  /// The cases of the space's sample before this one have all been tried.
  size_t first_untried_ = 0;
  Covariance covariance_;
  /// How many tries it was fitted to.
  size_t fitted_tries_ = 0;
};

}  // namespace clpipe::core
