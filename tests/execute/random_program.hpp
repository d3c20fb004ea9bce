#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clpipe::core {

/// A pipeline of nested loops, streams, swaps, copies, fills, `set`, `until` and `when`, with what it must
/// compute. That comes from a model here which does one step at a time.
struct RandomProgram {
  std::string text;
  std::vector<std::vector<uint32_t>> memory;
  std::vector<std::string> prints;
};

/// With `independent`, the top level is one loop of streams that only read what they share.
/// All of it is in a loop of `passes`.
RandomProgram make_random_program(uint32_t seed, bool independent, size_t passes = 1);

}  // namespace clpipe::core
