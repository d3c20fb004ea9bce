#include "suite/shard.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <optional>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

/// From 0.
struct Rank {
  size_t index = 0;
  size_t count = 1;
};

std::optional<size_t> whole_number(std::string_view text) {
  uint32_t value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

size_t number_from(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr) fail_input({}, fmt::format("--shard auto needs {}, which is not set", variable));
  const std::optional<size_t> value = whole_number(text);
  if (!value)
    fail_input({}, fmt::format("--shard auto needs a whole number in {}, not '{}'", variable, text));
  return *value;
}

Rank rank_from(const char* index, const char* count) {
  const Rank rank{number_from(index), number_from(count)};
  if (rank.index >= rank.count) {
    fail_input({}, fmt::format("--shard auto: {} is {}, but {} is {}", index, rank.index, count, rank.count));
  }
  return rank;
}

/// A batch script has a `SLURM_PROCID` but no step, and the shell of `salloc` has a step of a reserved
/// number.
bool in_slurm_step() {
  constexpr size_t first_reserved = 0xfffffff0;
  if (!is_set("SLURM_PROCID")) return false;
  const char* step = std::getenv("SLURM_STEP_ID");
  if (step == nullptr) return is_set("SLURM_STEP_NUM_TASKS");
  return whole_number(step).value_or(first_reserved) < first_reserved;
}

std::optional<Rank> rank_in_job() {
  if (is_set("OMPI_COMM_WORLD_RANK")) return rank_from("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
  if (is_set("PMI_RANK")) return rank_from("PMI_RANK", "PMI_SIZE");
  if (!in_slurm_step()) return std::nullopt;
  return rank_from("SLURM_PROCID", is_set("SLURM_STEP_NUM_TASKS") ? "SLURM_STEP_NUM_TASKS" : "SLURM_NTASKS");
}

std::optional<Rank> place_in_array() {
  if (!is_set("SLURM_ARRAY_TASK_ID")) return std::nullopt;
  const size_t id = number_from("SLURM_ARRAY_TASK_ID");
  const size_t first = number_from("SLURM_ARRAY_TASK_MIN");
  const size_t last = number_from("SLURM_ARRAY_TASK_MAX");
  const size_t count = number_from("SLURM_ARRAY_TASK_COUNT");
  const size_t stride =
      count > 1 && is_set("SLURM_ARRAY_TASK_STEP") ? number_from("SLURM_ARRAY_TASK_STEP") : 1;
  if (count == 0 || stride == 0 || first + (count - 1) * stride != last || id < first || id > last ||
      (id - first) % stride != 0) {
    fail_input({},
               fmt::format("--shard auto cannot number an irregular job array: it has {} from {} to {}",
                           counted(count, "task"), first, last),
               {"submit a range, as in --array=0-7 or --array=10-50:10, or give --shard K/N"});
  }
  return Rank{(id - first) / stride, count};
}

ShardChoice shard_of_this_process() {
  const std::optional<Rank> in_job = rank_in_job();
  const std::optional<Rank> in_array = place_in_array();
  if (!in_job && !in_array) {
    fail_input({}, "--shard auto found no rank: this is not an MPI job, a Slurm step or a Slurm job array",
               {"start clpipe with mpirun, srun or sbatch --array, or give --shard K/N"});
  }
  const Rank rank = in_job.value_or(Rank());
  const Rank place = in_array.value_or(Rank());
  return {place.index * rank.count + rank.index + 1, place.count * rank.count, rank.count,
          in_array && place.count == 1};
}

}  // namespace

ShardChoice parse_shard(std::string_view spec) {
  if (spec == "auto") return shard_of_this_process();
  const std::vector<std::string_view> parts = split(spec, '/');
  const ShardChoice shard{whole_number(parts.front()).value_or(0), whole_number(parts.back()).value_or(0)};
  if (parts.size() != 2 || shard.index < 1 || shard.index > shard.count) {
    fail_input({}, fmt::format("--shard takes K/N, with K from 1 to N, or 'auto'; not '{}'", spec));
  }
  return shard;
}

size_t local_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    if (const char* text = std::getenv(variable)) return whole_number(text).value_or(0);
  }
  return 0;
}

}  // namespace clpipe::core
