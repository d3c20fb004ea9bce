#include "schedule/events.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <variant>

#include "schedule/overlap_index.hpp"

namespace clpipe::core {
namespace {

/// The uses that the steps of one queue make of one swap set, all of them reads or all writes, and all
/// on the device or all on the host.
struct Users {
  struct Use {
    size_t id = 0;
    MemoryUse memory;
  };

  size_t queue = 0;
  /// By ascending step id.
  std::vector<Use> uses;
  OverlapIndex index;

  /// The last of them that overlaps `bytes` and whose step has an id in `within`, or null.
  const Use* last_in(Range within, Range bytes) const {
    const size_t end = std::ranges::lower_bound(uses, within.end, {}, &Use::id) - uses.begin();
    const std::optional<size_t> found = index.last_before(end, bytes);
    return found && uses[*found].id >= within.begin ? &uses[*found] : nullptr;
  }
};

/// The ids over which a step can meet others when it comes round again. A loop's own `until` does too.
Range passes_of(const Step& loop) { return {loop.id, loop.end_id}; }

class UserIndex {
 public:
  UserIndex(const BoundCase& bound, const Plan& plan) : plan_(plan), by_swap_set_(plan.memory.size()) {
    std::map<std::tuple<size_t, size_t, bool, bool>, std::vector<Users::Use>> groups;
    for_each_step(bound.steps, [&](const Step& step) {
      const Plan::Entry& entry = plan.steps[step.id];
      for (const MemoryUse& use : entry.effects.memory) {
        if (use.buffer.initial) continue;
        groups[{plan.memory[use.buffer.id].swap_set, entry.queue, use.writes, use.on_device}].push_back(
            {step.id, use});
      }
    });
    for (auto& [key, uses] : groups) {
      std::vector<Range> ranges;
      for (const Users::Use& use : uses) ranges.push_back(use.memory.bytes);
      by_swap_set_[std::get<0>(key)].push_back({std::get<1>(key), std::move(uses), OverlapIndex(ranges)});
    }
  }

  /// Calls `visit(use, rivals)` for each use of the step, and each set of users on another queue that
  /// conflict with it wherever their bytes overlap.
  template <class Visit>
  void for_each_rival(const Step& step, Visit visit) const {
    const Plan::Entry& entry = plan_.steps[step.id];
    for (const MemoryUse& use : entry.effects.memory) {
      if (use.buffer.initial) continue;
      for (const Users& users : by_swap_set_[plan_.memory[use.buffer.id].swap_set]) {
        if (users.queue != entry.queue && (use.writes || users.uses.front().memory.writes)) visit(use, users);
      }
    }
  }

 private:
  const Plan& plan_;
  std::vector<std::vector<Users>> by_swap_set_;
};

}  // namespace

void place_events(const BoundCase& bound, Plan& plan) {
  const UserIndex index(bound, plan);
  for_each_step(bound.steps, [&](const Step& step) {
    index.for_each_rival(step, [&](const MemoryUse& use, const Users& rivals) {
      if (!use.on_device) return;
      // One event at the end of a loop serves every rival outside that loop.
      const Step* source = &step;
      const Step* loop = plan.steps[step.id].loop;
      for (; loop != nullptr && rivals.last_in(passes_of(*loop), use.bytes) == nullptr;
           loop = plan.steps[loop->id].loop)
        source = loop;
      if (loop == nullptr && rivals.last_in({step.id, SIZE_MAX}, use.bytes) == nullptr) return;
      std::vector<size_t>& end_events = plan.steps[source->id].end_events;
      const size_t queue = plan.steps[step.id].queue;
      if (source == &step) {
        plan.steps[step.id].records_event = true;
      } else if (std::ranges::find(end_events, queue) == end_events.end()) {
        end_events.push_back(queue);
      }
    });
  });
}

std::vector<PossibleWait> possible_waits(const BoundCase& bound, const Plan& plan) {
  const UserIndex index(bound, plan);
  std::vector<PossibleWait> waits;
  for_each_step(bound.steps, [&](const Step& step) {
    std::map<std::pair<size_t, size_t>, PossibleWait> nearest;
    const auto* own_loop = std::get_if<LoopStep>(&step.action);
    // An `until` is tested after the steps inside its loop.
    const Range earlier{0, own_loop != nullptr && !own_loop->until.empty() ? step.end_id : step.id};
    index.for_each_rival(step, [&](const MemoryUse& use, const Users& rivals) {
      if (!rivals.uses.front().memory.on_device) return;
      const Users::Use* rival = rivals.last_in(earlier, use.bytes);
      const Step* loop = own_loop != nullptr ? &step : plan.steps[step.id].loop;
      for (; rival == nullptr && loop != nullptr; loop = plan.steps[loop->id].loop)
        rival = rivals.last_in(passes_of(*loop), use.bytes);
      if (rival == nullptr) return;
      const PossibleWait wait{&step, plan.steps[rival->id].step, use, rival->memory,
                              rival->id >= step.end_id};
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
