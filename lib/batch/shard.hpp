#pragma once

#include <cstddef>
#include <string_view>

#include "result/result.hpp"

namespace clpipe::core {

/// `K/N`, or `auto` for this process's place in an MPI job, a Slurm step and a Slurm job array. Only `index`
/// and `count` are set. Anything else is an input error.
Shard parse_shard(std::string_view spec);

/// The number of ranks that `auto` deals to, in one task of an array.
size_t rank_count();

/// This process's rank among those of its job on this machine, or 0.
size_t local_rank();

}  // namespace clpipe::core
