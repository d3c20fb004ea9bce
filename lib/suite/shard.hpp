#pragma once

#include <cstddef>
#include <string_view>

namespace clpipe::core {

/// The part of a run that this process is to do.
struct ShardChoice {
  /// From 1.
  size_t index = 1;
  size_t count = 1;
  /// How many processes a launcher has given this very command line.
  size_t ranks = 1;
  /// It is the only task of a Slurm job array, as it is when one task of a larger array is submitted again.
  bool is_lone_task = false;
};

/// `K/N`, or `auto` for this process's place in an MPI job, a Slurm step and a Slurm job array. Anything else
/// is an input error.
ShardChoice parse_shard(std::string_view spec);

/// This process's rank among those of its job on this machine, or 0.
size_t local_rank();

}  // namespace clpipe::core
