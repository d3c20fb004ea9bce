#include "expand/grid.hpp"
#include <utility>

namespace clpipe::core {

std::vector<SweepIndex> Grid::indices_spelling(std::string_view values) const {
  // The index so far, and the text that is left.
  std::vector<std::pair<SweepIndex, std::string_view>> readings = {{0, values}};
  for (const SweepAxis& axis : axes) {
    const std::string start = (&axis == axes.data() ? "[" : ",") + axis.name() + "=";
    for (auto [index, rest] : std::exchange(readings, {})) {
      if (!rest.starts_with(start)) continue;
      rest.remove_prefix(start.size());
      for (const uint64_t place : axis.places_starting(rest))
        readings.emplace_back(index * axis.size() + place, rest.substr(axis.label(place).size()));
    }
  }
  std::vector<SweepIndex> indices;
  for (const auto& [index, rest] : readings) {
    if (size < largest_grid && rest == (axes.empty() ? "" : "]")) indices.push_back(index);
  }
  return indices;
}

}  // namespace clpipe::core
