#pragma once

#include "suite/case_space.hpp"

// The groups of `across`, as cases of a run. A group's case needs no worker: it is settled from the results
// of its members.

#include <map>
#include <optional>
#include <span>
#include <vector>

namespace clpipe::core {

/// The groups among some points of a sweep, in the order of their first members. `of_point` gets the index of
/// each point's group, if it has one.
std::vector<CaseGroup> find_groups(const Sweep& sweep, const AcrossSpec& across,
                                   std::span<const SweepPoint> points,
                                   std::vector<std::optional<size_t>>& of_point);

/// The cases of one series, with each group's own after its last member. `has_all` is false for a sample.
std::vector<CaseRef> with_groups(CaseSpace& space, std::vector<CaseRef> cases, bool has_all);

/// Those of `all` that are in `chosen`, or are members of a group that is. It marks those groups as chosen.
std::vector<CaseRef> with_members(std::span<const CaseRef> all, std::span<const CaseRef> chosen);

/// Settles each group's case.
class GroupJudge {
 public:
  explicit GroupJudge(const CaseSpace& space, TimeLimit& limit) : space_(space), limit_(limit) {}

  /// Takes the run's cases in order. A member's result must stay where it is.
  void see(CaseRef ref, CaseResult& result);

 private:
  const CaseSpace& space_;
  TimeLimit& limit_;
  std::map<const CaseGroup*, std::vector<const CaseResult*>> results_;
};

}  // namespace clpipe::core
