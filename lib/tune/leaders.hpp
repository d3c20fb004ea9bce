#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "tune/tuning.hpp"

namespace clpipe::core {

/// Gives a search its best few cases as its leaders. If the aim uses time, they are checked and timed again
/// in turn, and those times replace the ones that they were chosen by. A case that goes wrong then has
/// failed.
void choose_leaders(Tuning& tuning, const SearchScope& scope, SearchResult& search,
                    std::optional<double> longest_run);

}  // namespace clpipe::core
