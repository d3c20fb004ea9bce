#include "schedule/interleave.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <variant>
#include <vector>

#include "memory/range_set.hpp"

namespace clpipe::core {
namespace {

/// Everything that a stream reads and writes.
class Footprint {
 public:
  Footprint(const std::vector<Step>& steps, const BoundCase& bound, const Plan& plan) {
    for_each_step(steps, [&](const Step& step) {
      const Effects& effects = plan.steps[step.id].effects;
      for (const MemoryUse& use : effects.memory) {
        if (!use.buffer.initial) add(Sort::name, use.buffer.id, use.writes, use.bytes);
      }
      for (const size_t slot : effects.variables_read) add(Sort::variable, slot, false);
      for (const size_t slot : effects.variables_written) add(Sort::variable, slot, true);
      if (const auto* swap = std::get_if<SwapStep>(&step.action)) {
        for (const size_t buffer : swap->buffers) add(Sort::name, buffer, true);
      }
      const auto* fill = std::get_if<FillStep>(&step.action);
      if (fill != nullptr && bound.uses_random) add(Sort::fill_count, fill->region.buffer().id, true);
    });
  }

  bool conflicts_with(const Footprint& other) const {
    return std::ranges::any_of(uses_, [&](const auto& mine) {
      const auto theirs = other.uses_.find(mine.first);
      return theirs != other.uses_.end() && (mine.second.written.overlaps(theirs->second.touched) ||
                                             theirs->second.written.overlaps(mine.second.touched));
    });
  }

 private:
  /// Two names never stand for one storage at once, so comparing names is enough here.
  enum class Sort : uint8_t { name, variable, fill_count };
  struct Spans {
    RangeSet touched;
    RangeSet written;
  };

  void add(Sort sort, size_t id, bool writes, Range bytes = MemoryUse::everything) {
    Spans& spans = uses_[{sort, id}];
    spans.touched.add(bytes);
    if (writes) spans.written.add(bytes);
  }

  std::map<std::pair<Sort, size_t>, Spans> uses_;
};

}  // namespace

void order_streams(const BoundCase& bound, bool one_at_a_time, Plan& plan) {
  for (Plan::Entry& entry : plan.steps) {
    const auto* streams = entry.step != nullptr ? std::get_if<StreamsStep>(&entry.step->action) : nullptr;
    if (streams == nullptr) continue;
    std::vector<Footprint> footprints;
    for (const StreamsStep::Stream& stream : streams->streams) {
      Footprint footprint(stream.steps, bound, plan);
      std::vector<size_t>& after = entry.after.emplace_back();
      for (size_t earlier = 0; earlier < footprints.size(); ++earlier) {
        if (one_at_a_time || footprint.conflicts_with(footprints[earlier])) after.push_back(earlier);
      }
      footprints.push_back(std::move(footprint));
    }
  }
}

}  // namespace clpipe::core
