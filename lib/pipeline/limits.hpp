#pragma once

#include <cstddef>

#include "base/source.hpp"

namespace clpipe::core {

constexpr size_t largest_yaml_file = size_t{16} << 20;
constexpr size_t most_documents = 10'000;
constexpr size_t deepest_includes = 32;
constexpr size_t most_streams = 64;

/// The size of some YAML once its aliases are expanded.
struct Weight {
  size_t nodes = 0;
  size_t bytes = 0;

  Weight& operator+=(const Weight& more) {
    nodes += more.nodes;
    bytes += more.bytes;
    return *this;
  }
};

/// Each throws an input error past its limit.
void check_weight(const Weight& weight, const Location& where);
void check_nesting(size_t depth, const Location& where);

}  // namespace clpipe::core
