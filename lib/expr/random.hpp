#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "expr/typed_tree.hpp"

namespace clpipe::core {

// The recipe is in docs/random.md. Files rest on its exact bits, so it can never change.

using RandomKey = std::array<uint32_t, 2>;

std::array<uint32_t, 4> philox(std::array<uint32_t, 4> counter, RandomKey key);
RandomKey random_key(uint64_t seed, std::string_view buffer_name, uint64_t draw);

/// Whether the random function `call` takes these arguments.
bool can_draw(const Node& call, uint64_t a, uint64_t b);

/// Draws for up to a block of elements, at one place within each. Any arguments are safe.
void draw_values(const Node& call, RandomKey key, const uint64_t* elements, uint64_t place, const Column& a,
                 const Column& b, size_t count, uint64_t* results);

}  // namespace clpipe::core
