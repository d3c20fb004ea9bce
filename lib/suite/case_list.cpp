#include "suite/case_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "suite/case_groups.hpp"

namespace clpipe::core {
namespace {

/// The cases of a broken document are unknown, so any filter or id might have matched one.
bool stands_for_unknown_cases(const Series& series) { return !series.sweep && series.fault; }

/// The points of a sweep that may be too large to list, as `--sample` or `--case` chooses them, in order.
std::vector<SweepPoint> pick_points(const CaseSpace& space, size_t series, bool& has_all) {
  const SuiteOptions& options = space.options();
  const Series& of = space.series()[series];
  std::map<std::pair<uint32_t, SweepIndex>, SweepPoint> picked;
  const auto pick = [&](std::optional<SweepPoint> point) {
    if (point) picked[{point->grid, point->index}] = *point;
    return point.has_value();
  };
  if (options.sample > 0) {
    SweepSampler sampler = space.sampler(series);
    while (picked.size() < options.sample && pick(sampler.next())) continue;
    has_all = sampler.is_exhausted() && options.filters.empty();
  }
  const std::string path = space.documents().files[of.document->file].path + ":";
  for (std::string_view id : options.ids) {
    if (id.starts_with(path)) id.remove_prefix(path.size());
    if (id.starts_with(of.document->name))
      pick(of.sweep->find(of.document->pipeline->name + std::string(id.substr(of.document->name.size()))));
  }
  std::vector<SweepPoint> points;
  for (const auto& each : picked) points.push_back(each.second);
  return points;
}

void keep_filtered(const CaseSpace& space, CaseList& list) {
  const SuiteOptions& options = space.options();
  std::erase_if(list.cases, [&](CaseRef ref) {
    return !stands_for_unknown_cases(space.series(ref)) && !space.passes_filters(ref);
  });
  list.why_empty =
      fmt::format("no case{} has '{}' in its id", options.ids.empty() ? "" : " that --case names",
                  join(options.filters, "' or '"));
}

void keep_named(const CaseSpace& space, CaseList& list) {
  constexpr size_t most_candidates = 2000;
  std::set<std::string> wanted;
  for (const std::string& each : space.options().ids) wanted.insert(printable_line(each));
  std::set<std::string> missing = wanted;
  std::vector<std::string> candidates;
  std::vector<bool> is_named;
  for (const CaseRef ref : list.cases) {
    const std::string own = printable_line(space.own_id(ref));
    const std::string full = printable_line(space.file(ref).path) + ":" + own;
    is_named.push_back(wanted.contains(own) || wanted.contains(full));
    missing.erase(own);
    missing.erase(full);
    if (candidates.size() < most_candidates) candidates.push_back(own);
  }

  std::vector<CaseRef> kept;
  bool any_unknown = false;
  for (size_t k = 0; k < list.cases.size(); ++k) {
    const bool is_unknown = !missing.empty() && stands_for_unknown_cases(space.series(list.cases[k]));
    if (is_named[k] || is_unknown) kept.push_back(list.cases[k]);
    any_unknown = any_unknown || is_unknown;
  }
  list.cases = std::move(kept);
  if (missing.empty() || any_unknown) return;
  const std::string& first = *missing.begin();
  list.why_empty = fmt::format("no case has the id '{}'{}", first, suggestion(first, candidates));
  if (!list.cases.empty()) fail_input({}, list.why_empty, {"--list shows the ids"});
}

void keep_shard(const CaseSpace& space, const ShardChoice& choice, CaseList& list) {
  const SuiteOptions& options = space.options();
  Digest digest;
  for (const PipelineFile& each : space.documents().files) digest.add_field(each.digest);
  digest.add_field(fmt::format("{} {} {}{}", options.command, options.run.strict, options.run.sanitize,
                               options.mutate ? " mutate" : ""));
  if (options.backend == Backend::cuda) digest.add_field("cuda");
  std::set<std::string> overrides;
  for (const Override& each : options.overrides) overrides.insert(each.name + "=" + each.text);
  for (const std::string& each : overrides) digest.add_field(each);

  std::vector<CaseRef> kept;
  std::vector<size_t> positions;
  // A group is dealt once, when its first member comes.
  std::map<const CaseGroup*, size_t> turns_of_groups;
  for (size_t k = 0, next_turn = 0; k < list.cases.size(); ++k) {
    const CaseRef ref = list.cases[k];
    digest.add_field(space.own_id(ref));
    const bool is_grouped = ref.group != nullptr && ref.group->is_chosen;
    const size_t turn =
        is_grouped ? turns_of_groups.try_emplace(ref.group, next_turn).first->second : next_turn;
    next_turn = std::max(next_turn, turn + 1);
    if (turn % choice.count != choice.index - 1) continue;
    kept.push_back(ref);
    positions.push_back(k);
  }
  list.shard = {choice.index, choice.count, list.cases.size(), digest.hex()};
  if (!turns_of_groups.empty()) list.shard->positions = std::move(positions);
  if (!list.cases.empty()) list.why_empty = "there are more shards than cases, and this one has none";
  list.cases = std::move(kept);
}

}  // namespace

CaseList list_cases(CaseSpace& space) {
  const SuiteOptions& options = space.options();
  CaseList list{.why_empty = "no *.yaml or *.yml file there has steps, streams or verify"};
  std::map<const Document*, size_t> left_out;
  for (size_t k = 0; k < space.series().size(); ++k) {
    const Series& series = space.series()[k];
    if (series.is_passed_over()) continue;
    bool has_all = true;
    const auto names_group = [](const std::string& id) { return id.find("=*") != std::string::npos; };
    const bool needs_groups =
        series.sweep && series.document->pipeline->across && std::ranges::any_of(options.ids, names_group);
    std::vector<CaseRef> all = space.select(k, [&](const Sweep& sweep) {
      has_all = options.sample == 0 && (options.ids.empty() || needs_groups || !sweep.is_large());
      return has_all ? sweep.list() : pick_points(space, k, has_all);
    });
    all = with_groups(space, std::move(all), has_all);
    list.cases.insert(list.cases.end(), all.begin(), all.end());
    left_out[series.document] += all.size() + (has_all && series.sweep && series.sweep->is_whole() ? 0 : 1);
  }
  const std::vector<CaseRef> listed = list.cases;
  if (!options.ids.empty() && !list.cases.empty()) keep_named(space, list);
  if (!options.filters.empty() && !list.cases.empty()) keep_filtered(space, list);
  list.cases = with_members(listed, list.cases);
  if (options.shard) keep_shard(space, *options.shard, list);
  for (const CaseRef ref : list.cases) {
    if (const Document* document = space.series(ref).document; --left_out[document] == 0)
      list.whole_documents.insert(document);
  }
  return list;
}

}  // namespace clpipe::core
