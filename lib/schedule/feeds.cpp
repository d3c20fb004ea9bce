#include "schedule/feeds.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

namespace clpipe::core {
namespace {

/// The steps of one queue that use one family of names in one way.
struct Users {
  size_t queue = 0;
  MemoryUse use;
  /// Ascending.
  std::vector<size_t> ids;

  /// The last of them with an id in `within`.
  std::optional<size_t> last_in(Range within) const {
    const auto past = std::ranges::lower_bound(ids, within.end);
    return past != ids.begin() && *(past - 1) >= within.begin ? std::optional(*(past - 1)) : std::nullopt;
  }
};

/// The ids over which a step can meet others when it comes round again. A loop's own `until` does too.
Range passes_of(const Step& loop) { return {loop.id, loop.end_id}; }

class UserIndex {
 public:
  UserIndex(const BoundCase& bound, const Plan& plan) : plan_(plan), by_family_(plan.memory.size()) {
    for_each_step(bound.steps, [&](const Step& step) {
      const Plan::Entry& entry = plan.steps[step.id];
      for (const MemoryUse& use : entry.effects.memory) {
        if (use.buffer.initial) continue;
        const Key key{entry.queue, use.buffer.id, use.bytes.begin, use.bytes.end, use.writes, use.on_device};
        by_family_[plan.memory[use.buffer.id].family]
            .try_emplace(key, Users{entry.queue, use})
            .first->second.ids.push_back(step.id);
      }
    });
  }

  /// Calls `visit(use, rivals)` for each use of the step and each set of conflicting users on another queue.
  template <class Visit>
  void for_each_conflict(const Step& step, Visit visit) const {
    const Plan::Entry& entry = plan_.steps[step.id];
    for (const MemoryUse& use : entry.effects.memory) {
      if (use.buffer.initial) continue;
      for (const auto& [key, users] : by_family_[plan_.memory[use.buffer.id].family]) {
        if (users.queue != entry.queue && use.conflicts_with(users.use)) visit(use, users);
      }
    }
  }

 private:
  using Key = std::tuple<size_t, size_t, size_t, size_t, bool, bool>;

  const Plan& plan_;
  std::vector<std::map<Key, Users>> by_family_;
};

}  // namespace

void mark_feeds(const BoundCase& bound, Plan& plan) {
  const UserIndex index(bound, plan);
  for_each_step(bound.steps, [&](const Step& step) {
    index.for_each_conflict(step, [&](const MemoryUse& use, const Users& rivals) {
      if (!use.on_device) return;
      // One event at the end of a loop serves every rival outside that loop.
      const Step* source = &step;
      const Step* loop = plan.steps[step.id].loop;
      for (; loop != nullptr && !rivals.last_in(passes_of(*loop)); loop = plan.steps[loop->id].loop)
        source = loop;
      if (loop == nullptr && rivals.ids.back() < step.id) return;
      std::vector<size_t>& marks = plan.steps[source->id].marks;
      const size_t queue = plan.steps[step.id].queue;
      if (source == &step) {
        plan.steps[step.id].feeds = true;
      } else if (std::ranges::find(marks, queue) == marks.end()) {
        marks.push_back(queue);
      }
    });
  });
}

std::vector<PossibleWait> possible_waits(const BoundCase& bound, const Plan& plan) {
  const UserIndex index(bound, plan);
  std::vector<PossibleWait> waits;
  for_each_step(bound.steps, [&](const Step& step) {
    std::map<std::pair<size_t, size_t>, PossibleWait> nearest;
    index.for_each_conflict(step, [&](const MemoryUse& use, const Users& rivals) {
      if (!rivals.use.on_device) return;
      std::optional<size_t> id = rivals.last_in({0, step.id});
      const Step* loop = std::holds_alternative<LoopStep>(step.action) ? &step : plan.steps[step.id].loop;
      for (; !id && loop != nullptr; loop = plan.steps[loop->id].loop) id = rivals.last_in(passes_of(*loop));
      if (!id) return;
      const PossibleWait wait{&step, plan.steps[*id].step, use, rivals.use, *id >= step.end_id};
      const auto rank = [](const PossibleWait& each) {
        return std::pair(!each.across_passes, each.awaited->id);
      };
      PossibleWait& kept = nearest.try_emplace({rivals.queue, use.buffer.id}, wait).first->second;
      if (rank(wait) > rank(kept)) kept = wait;
    });
    for (const auto& [key, wait] : nearest) waits.push_back(wait);
  });
  return waits;
}

}  // namespace clpipe::core
