#include "suite/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "suite/written_files.hpp"

namespace clpipe::core {
namespace {

Shard shard_of(const NamedRun& part) { return part.second.shard.value_or(Shard()); }

void require_same_run(const NamedRun& first, const NamedRun& other) {
  if (!other.second.shard) {
    fail_input({}, fmt::format("'{}' is a shard, and '{}' is a whole run", first.first, other.first),
               {"merge the shards first; their result can then be merged with other runs"});
  }
  const Shard ours = shard_of(first);
  const Shard theirs = shard_of(other);
  if (theirs.count != ours.count || theirs.cases != ours.cases || theirs.fingerprint != ours.fingerprint) {
    fail_input({},
               fmt::format("'{}' (shard {}/{}) is from another run than '{}' (shard {}/{})", other.first,
                           theirs.index, theirs.count, first.first, ours.index, ours.count),
               {"the shards of a run have the same number of shards, pipeline files, options and cases"});
  }
  const bool is_numbered = theirs.index >= 1 && theirs.index <= theirs.count;
  if (!is_numbered || theirs.positions.has_value() != ours.positions.has_value() ||
      other.second.cases.size() !=
          (theirs.positions
               ? theirs.positions->size()
               : theirs.cases / theirs.count + (theirs.index <= theirs.cases % theirs.count ? 1 : 0))) {
    fail_input({}, fmt::format("'{}' does not hold the cases of shard {}/{}", other.first, theirs.index,
                               theirs.count));
  }
}

void require_same_inputs(const std::vector<NamedRun>& parts) {
  // By pipeline and path: the digest, and the first part that has it.
  std::map<std::pair<size_t, std::string>, std::pair<std::string, std::string>> seen;
  for (const NamedRun& part : parts) {
    for (const Shard::Input& input : shard_of(part).inputs) {
      const auto& [digest, holder] =
          seen.try_emplace({input.pipeline, input.path}, input.digest, part.first).first->second;
      if (digest == input.digest) continue;
      fail_input({},
                 fmt::format("'{}' is from another run than '{}': they read different versions of '{}'",
                             part.first, holder, input.path),
                 {"run the shards again, on the same kernels and data"});
    }
  }
}

/// The parts are in order of their numbers.
void require_each_shard_once(const std::vector<NamedRun>& parts) {
  constexpr size_t most_listed = 20;
  const size_t count = shard_of(parts.front()).count;
  const auto index_of = [](const NamedRun& part) { return shard_of(part).index; };
  if (const auto twin = std::ranges::adjacent_find(parts, {}, index_of); twin != parts.end()) {
    fail_input({}, fmt::format("shard {}/{} is given twice: '{}' and '{}'", index_of(*twin), count,
                               twin->first, (twin + 1)->first));
  }
  std::vector<std::string> missing;
  for (size_t index = 1; index <= count && missing.size() < most_listed; ++index) {
    if (!std::ranges::binary_search(parts, index, {}, index_of))
      missing.push_back(fmt::format("{}/{}", index, count));
  }
  if (missing.empty()) return;
  const size_t absent = count - parts.size();
  fail_input({},
             fmt::format("{} missing: {}{}", absent == 1 ? "a shard is" : counted(absent, "shard") + " are",
                         join(missing, ", "), absent > missing.size() ? ", ..." : ""));
}

std::vector<CaseResult> interleaved(std::vector<NamedRun>& parts, const NamedRun& a_shard) {
  for (const NamedRun& part : parts) require_same_run(a_shard, part);
  std::ranges::stable_sort(parts, {}, [](const NamedRun& part) { return shard_of(part).index; });
  require_each_shard_once(parts);
  require_same_inputs(parts);
  std::map<size_t, CaseResult*> by_position;
  size_t given = 0;
  for (auto& [name, run] : parts) {
    for (size_t k = 0; k < run.cases.size(); ++k, ++given)
      by_position[run.shard->positions ? (*run.shard->positions)[k]
                                       : k * parts.size() + run.shard->index - 1] = &run.cases[k];
  }
  const size_t count = shard_of(parts.front()).cases;
  if (given != count || by_position.size() != count || by_position.lower_bound(count) != by_position.end())
    fail_input({}, fmt::format("the shards do not hold each of the run's {} once", counted(count, "case")));
  std::vector<CaseResult> cases;
  cases.reserve(count);
  for (const auto& [position, result] : by_position) cases.push_back(std::move(*result));
  refuse_conflicting_writes(cases);
  return cases;
}

std::vector<CaseResult> concatenated(std::vector<NamedRun>& parts) {
  if (parts.size() == 1) return std::move(parts.front().second.cases);
  std::map<std::tuple<std::string, std::string, std::string>, const std::string*> holders;
  std::set<std::pair<std::string, std::string>> ids;
  std::vector<CaseResult> cases;
  for (auto& [name, run] : parts) {
    for (CaseResult& result : run.cases) {
      const auto [holder, is_new] =
          holders.try_emplace({device_label(result), result.file, result.id}, &name);
      // A broken file has no device, and is in the run on each.
      if (!is_new && result.device.empty() && result.status == Status::error) continue;
      if (!is_new) {
        fail_input({}, fmt::format("the case '{}' on {} is given twice: in '{}' and '{}'", result.id,
                                   device_label(result), *holder->second, name));
      }
      while (!ids.emplace(device_label(result), result.id).second) result.id.insert(0, result.file + ":");
      cases.push_back(std::move(result));
    }
  }
  return cases;
}

}  // namespace

RunResult merge_runs(std::vector<NamedRun> parts) {
  const auto a_shard =
      std::ranges::find_if(parts, [](const NamedRun& part) { return part.second.shard.has_value(); });
  const bool are_shards = a_shard != parts.end();
  RunResult merged{.cases = are_shards ? interleaved(parts, *a_shard) : concatenated(parts)};
  // A search names its cases by position, which merging changes.
  if (parts.size() == 1) merged.searches = parts.front().second.searches;
  for (const auto& [name, run] : parts) {
    merged.seconds = are_shards ? std::max(merged.seconds, run.seconds) : merged.seconds + run.seconds;
    merged.interrupted = merged.interrupted || run.interrupted;
    merged.errors.insert(merged.errors.end(), run.errors.begin(), run.errors.end());
  }
  return merged;
}

}  // namespace clpipe::core
