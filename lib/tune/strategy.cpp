#include "tune/strategy.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace clpipe::core {
namespace {

constexpr size_t random_tries = 8;
/// Only a gain beyond this much of a normal score counts, which keeps the search from polishing one peak.
constexpr double least_gain = 0.5;
// The cost of the model grows with the cube of its tries, so a long search models only some of them.
constexpr size_t most_tries_modelled = 200;
constexpr size_t most_tries_fitted = 100;

}  // namespace

Strategy::Strategy(SearchSpace& space, uint64_t seed)
    : space_(space), seed_(seed), covariance_{space.prior_weights()} {}

void Strategy::add(SweepPoint point) {
  tries_.push_back({point, space_.features_of(point)});
  tried_.emplace(point.grid, point.index);
}

std::optional<SweepPoint> Strategy::choose_at_random() {
  for (; first_untried_ < space_.sample().size() || space_.draw(); ++first_untried_) {
    if (const SweepPoint point = space_.sample()[first_untried_]; !has_tried(point)) return point;
  }
  return std::nullopt;
}

std::vector<const Strategy::Try*> Strategy::ranked(size_t known) const {
  std::vector<const Try*> ranking;
  for (size_t number = 0; number < known; ++number) ranking.push_back(&tries_[number]);
  std::ranges::stable_sort(ranking, {}, &Try::loss);
  return ranking;
}

/// The model sees the normal scores of the ranks, so that neither the aim's unit nor a few very bad results
/// matter. Of too many tries it gets the best, and an even spread of the others.
std::vector<Observation> Strategy::observations(const std::vector<const Try*>& ranking, size_t most) {
  const size_t count = std::min(ranking.size(), most);
  const size_t best = count / 2;
  std::vector<const Try*> kept;
  for (size_t k = 0; k < count; ++k)
    kept.push_back(ranking[k < best ? k : best + (k - best) * (ranking.size() - best) / (count - best)]);
  std::vector<Observation> scored;
  for (const Try* each : kept) {
    const auto equals = std::ranges::equal_range(kept, each->loss, {}, &Try::loss);
    const double rank =
        static_cast<double>(equals.begin() - kept.begin()) + static_cast<double>(equals.size()) / 2;
    scored.push_back({&each->features, normal_quantile(rank / static_cast<double>(count))});
  }
  return scored;
}

/// It fits again after every five tries, and more seldom as they add up.
void Strategy::update_covariance(size_t known) {
  size_t due = 0;
  for (size_t next = random_tries; next <= known; next += std::max<size_t>(5, next / 8)) due = next;
  if (std::exchange(fitted_tries_, due) != due)
    covariance_ = fit_covariance({space_.prior_weights()}, observations(ranked(due), most_tries_fitted));
}

/// Tries take turns. One looks along the axes through the best case; the next looks around the best few, and
/// anywhere in the space.
std::vector<SweepPoint> Strategy::candidates(const std::vector<const Try*>& ranking) {
  constexpr size_t leaders = 5;
  constexpr size_t mutants = 200;
  constexpr size_t random_cases = 500;
  std::vector<SweepPoint> found;
  std::set<std::pair<uint32_t, SweepIndex>> seen;
  const auto add = [&](SweepPoint point) {
    if (!has_tried(point) && seen.emplace(point.grid, point.index).second) found.push_back(point);
  };
  std::ranges::for_each(space_.neighbours(ranking[0]->point), add);
  const size_t number = tries_.size();
  if (number % 2 == 0 && !found.empty()) return found;

  const std::span top(ranking.data(), std::min(ranking.size(), leaders));
  for (const Try* leader : top.subspan(1)) std::ranges::for_each(space_.neighbours(leader->point), add);
  const uint64_t key = scramble(seed_, number);
  for (size_t k = 0; k < mutants; ++k) {
    if (const auto point = space_.mutant(top[k % top.size()]->point, scramble(~key, k))) add(*point);
  }
  // Random cases are costly where `where` keeps few, so they are kept, and each try pays for some more.
  space_.grow_sample(std::min<size_t>(random_cases + 50 * number, 20'000), 1'000'000 + 10'000 * number);
  const std::span<const SweepPoint> sample = space_.sample();
  for (size_t k = 0; k < std::min(sample.size(), random_cases); ++k)
    add(sample[(key % sample.size() + k) % sample.size()]);
  return found;
}

std::optional<SweepPoint> Strategy::choose(size_t known) {
  if (tries_.size() < random_tries || known < random_tries / 2) return choose_at_random();
  const std::vector<const Try*> ranking = ranked(known);
  if (ranking.front()->loss == ranking.back()->loss) return choose_at_random();

  update_covariance(known);
  const std::vector<Observation> observed = observations(ranking, most_tries_modelled);
  std::vector<const Features*> pending;
  for (size_t number = known; number < tries_.size(); ++number) pending.push_back(&tries_[number].features);
  const GaussianProcess model(covariance_, observed, pending);
  std::optional<SweepPoint> best;
  double best_gain = -1;
  for (const SweepPoint point : candidates(ranking)) {
    const double gain = model.expected_improvement(space_.features_of(point), observed[0].value - least_gain);
    if (gain <= best_gain) continue;
    best = point;
    best_gain = gain;
  }
  return best ? best : choose_at_random();
}

}  // namespace clpipe::core
