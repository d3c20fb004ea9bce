#include "suite/case_groups.hpp"

#include <fmt/core.h>

#include "result/verdict.hpp"
#include "verify/across.hpp"

#include <tuple>
#include <unordered_map>

namespace clpipe::core {
namespace {

std::optional<std::string> reason_to_skip(const CaseGroup& group,
                                          std::span<const CaseResult* const> results) {
  if (group.is_sampled) return "--sample may have left out some of its members";
  if (results.size() < 2) return "it has only one member";
  for (const CaseResult* member : results) {
    if (member->status != Status::passed)
      return fmt::format(
          "'{}' did not {}", member->id,
          member->status == Status::not_run || member->status == Status::skipped ? "run" : "pass");
  }
  return std::nullopt;
}

}  // namespace

std::vector<CaseGroup> find_groups(const Sweep& sweep, const AcrossSpec& across,
                                   std::span<const SweepPoint> points,
                                   std::vector<std::optional<size_t>>& of_point) {
  std::vector<CaseGroup> groups;
  std::unordered_map<std::string, size_t> by_key;
  of_point.assign(points.size(), std::nullopt);
  for (size_t k = 0; k < points.size(); ++k) {
    const std::optional<Sweep::GroupName> name = sweep.group_name(points[k], across.axis.text);
    if (!name) continue;
    const auto [entry, is_new] = by_key.try_emplace(name->key, groups.size());
    if (is_new) groups.push_back({name->id});
    groups[entry->second].members.push_back(points[k]);
    of_point[k] = entry->second;
  }
  return groups;
}

std::vector<CaseRef> with_groups(CaseSpace& space, std::vector<CaseRef> cases, bool has_all) {
  const Series& series = space.series(cases.front());
  if (!series.sweep || !series.document->pipeline->across) return cases;
  std::vector<SweepPoint> points;
  for (const CaseRef ref : cases) points.push_back(ref.point);
  std::vector<std::optional<size_t>> of_point;
  std::vector<CaseGroup*> groups;
  for (CaseGroup& group : find_groups(*series.sweep, *series.document->pipeline->across, points, of_point)) {
    group.is_sampled = !has_all;
    groups.push_back(&space.keep(std::move(group)));
  }

  std::vector<CaseRef> all;
  std::vector<size_t> seen(groups.size());
  for (size_t k = 0; k < cases.size(); ++k) {
    CaseGroup* group = of_point[k] ? groups[*of_point[k]] : nullptr;
    all.push_back({cases[k].series, cases[k].point, group});
    if (group != nullptr && ++seen[*of_point[k]] == group->members.size())
      all.push_back({cases[k].series, cases[k].point, group, true});
  }
  return all;
}

std::vector<CaseRef> with_members(std::span<const CaseRef> all, std::span<const CaseRef> chosen) {
  for (const CaseRef ref : chosen) {
    if (ref.is_group) ref.group->is_chosen = true;
  }
  const auto identity = [](CaseRef ref) {
    return std::tuple(ref.series, ref.point.grid, ref.point.index, ref.is_group);
  };
  std::vector<CaseRef> kept;
  for (const CaseRef ref : all) {
    const bool is_chosen = !chosen.empty() && identity(chosen.front()) == identity(ref);
    if (is_chosen) chosen = chosen.subspan(1);
    if (is_chosen || (ref.group != nullptr && ref.group->is_chosen)) kept.push_back(ref);
  }
  return kept;
}

void GroupJudge::see(CaseRef ref, CaseResult& result) {
  const Series& series = space_.series(ref);
  if (ref.group == nullptr || !ref.group->is_chosen || !series.can_run()) return;
  if (!ref.is_group) return results_[ref.group].push_back(&result);

  const std::vector<const CaseResult*> results = std::move(results_.extract(ref.group).mapped());
  if (std::optional<std::string> reason = reason_to_skip(*ref.group, results)) {
    result.status = Status::skipped;
    result.message = std::move(*reason);
    return;
  }
  std::vector<GroupMember> members;
  for (size_t k = 0; k < results.size(); ++k)
    members.push_back({(*series.sweep)[ref.group->members[k]], results[k]});
  check_across(members, &*series.target->device, &limit_, result);
  if (!space_.options().run.strict) return;
  fail_on_warning(result);
  if (result.status != Status::passed || !result.unchecked) return;
  result.status = Status::failed;
  result.message = "unchecked, with --strict: no check looked at anything";
}

}  // namespace clpipe::core
