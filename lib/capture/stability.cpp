#include "capture/stability.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "data/convert.hpp"

namespace clpipe::core {
namespace {

/// Reals count as rounding noise while they vary by no more than this part of the largest of them.
constexpr double largest_noise = 1e-3;
/// A few replays see only some of the spread, so a check allows at least this many times as much.
constexpr double noise_margin = 8;

/// One scalar of a sample.
struct SamplePlace {
  size_t offset = 0;
  Scalar scalar = Scalar::u8;

  double value(const std::string& sample) const {
    return load_value(scalar, reinterpret_cast<const std::byte*>(&sample[offset])).as_real();
  }
  /// Infinite for integers that differ, and where only one of two reals is finite.
  double distance(const std::string& first, const std::string& second) const {
    if (std::memcmp(&first[offset], &second[offset], size_of(scalar)) == 0) return 0;
    if (!is_real(scalar)) return INFINITY;
    if (std::isnan(value(first)) && std::isnan(value(second))) return 0;
    const double apart = std::fabs(value(first) - value(second));
    return std::isnan(apart) ? INFINITY : apart;
  }
  double spread(const std::string& first, const std::vector<std::string>& others) const {
    double widest = 0;
    for (const std::string& other : others) widest = std::max(widest, distance(first, other));
    return widest;
  }
  /// Whether the recording and the repeated replays all differ here by more than `noise`.
  bool is_wild(const CheckSamples& samples, double noise) const {
    const std::vector<std::string>& all = samples.repeated;
    for (size_t k = 0; k < all.size(); ++k) {
      if (distance(all[k], k == 0 ? samples.recorded : all[k - 1]) <= noise) return false;
    }
    return all.size() > 1;
  }
};

void for_each_place(const Type& type, size_t size, const auto& visit) {
  for (size_t element = 0; element < size; element += type.size()) {
    for (const Slot& slot : type.slots()) visit(SamplePlace{element + slot.offset, slot.scalar});
  }
}

bool are_permutations(const Type& type, const CheckSamples& samples) {
  const auto sorted = [&](std::string_view sample) {
    std::vector<std::string_view> elements;
    for (size_t at = 0; at < sample.size(); at += type.size())
      elements.push_back(sample.substr(at, type.size()));
    std::ranges::sort(elements);
    return elements;
  };
  const std::vector<std::string_view> expected = sorted(samples.recorded);
  const auto matches = [&](const std::string& sample) { return sorted(sample) == expected; };
  return std::ranges::all_of(samples.repeated, matches) && std::ranges::all_of(samples.poisoned, matches);
}

}  // namespace

CheckStability judge_stability(const Type& type, const CheckSamples& samples) {
  const std::string& first = samples.repeated.front();
  const auto is_first = [&](const std::string& sample) { return sample == first; };
  const bool is_steady = std::ranges::all_of(samples.repeated, is_first);
  const bool may_have_raced = samples.may_race && first != samples.recorded;
  if (is_steady && !may_have_raced && std::ranges::all_of(samples.poisoned, is_first)) return {};

  if ((!is_steady || may_have_raced) && are_permutations(type, samples)) return {.is_unordered = true};

  double largest = 0;
  for_each_place(type, first.size(), [&](const SamplePlace& place) {
    if (is_real(place.scalar) && std::isfinite(place.value(first)))
      largest = std::max(largest, std::fabs(place.value(first)));
  });
  // A value that varies only sometimes suggests a race, which may reach any other value in a later run.
  const auto is_wild = [&](const SamplePlace& place) {
    return place.is_wild(samples, largest_noise * largest);
  };
  double noise = 0;
  for_each_place(type, first.size(), [&](const SamplePlace& place) {
    if (!is_wild(place)) noise = std::max(noise, place.spread(first, samples.repeated));
  });
  if (noise > largest_noise * largest) return {.is_erratic = true};
  if (samples.may_race) {
    for_each_place(type, first.size(), [&](const SamplePlace& place) {
      const double apart =
          std::max(place.distance(first, samples.recorded), place.spread(first, samples.poisoned));
      if (apart <= largest_noise / noise_margin * largest) noise = std::max(noise, apart);
    });
  }

  CheckStability found;
  if (noise > 0) found.tolerance = std::pow(10.0, std::ceil(std::log10(noise_margin * noise)));
  for_each_place(type, first.size(), [&](const SamplePlace& place) {
    const bool wild = is_wild(place);
    const bool unwritten = !wild && place.spread(first, samples.poisoned) > found.tolerance;
    found.has_wild_values |= wild;
    found.has_unwritten_values |= unwritten;
    found.known.push_back(!wild && !unwritten);
  });
  if (std::ranges::find(found.known, false) == found.known.end()) found.known.clear();
  return found;
}

}  // namespace clpipe::core
