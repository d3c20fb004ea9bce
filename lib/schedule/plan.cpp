#include "schedule/plan.hpp"

#include <algorithm>
#include <numeric>
#include <variant>

#include "schedule/events.hpp"
#include "schedule/interleave.hpp"

namespace clpipe::core {
namespace {

void place_steps(const std::vector<Step>& steps, const Plan::Entry& outer, const ScheduleOptions& options,
                 Plan& plan) {
  for (const Step& step : steps) {
    Plan::Entry inner{.loop = outer.loop, .queue = outer.queue, .timed = outer.timed && step.timed};
    Plan::Entry& entry = plan.steps[step.id] = inner;
    entry.step = &step;
    entry.effects = effects_of(step, options.alignment);
    if (const auto* group = std::get_if<GroupStep>(&step.action))
      place_steps(group->steps, inner, options, plan);
    if (const auto* loop = std::get_if<LoopStep>(&step.action)) {
      inner.loop = &step;
      place_steps(loop->steps, inner, options, plan);
    }
    const auto* streams = std::get_if<StreamsStep>(&step.action);
    if (streams == nullptr) continue;
    for (const StreamsStep::Stream& stream : streams->streams) {
      if (!options.one_at_a_time) {
        const std::string name =
            outer.queue == 0 ? stream.name : plan.queues[outer.queue] + "/" + stream.name;
        inner.queue = std::find(plan.queues.begin() + 1, plan.queues.end(), name) - plan.queues.begin();
        if (inner.queue == plan.queues.size()) plan.queues.push_back(name);
      }
      place_steps(stream.steps, inner, options, plan);
    }
  }
}

void find_printing_launches(Plan& plan) {
  for (Plan::Entry& entry : plan.steps) {
    const auto* launch = entry.step != nullptr ? std::get_if<LaunchStep>(&entry.step->action) : nullptr;
    if (launch != nullptr && launch->program->source().mentions("printf"))
      entry.captures_output = entry.effects.in_order = true;
  }
}

void find_swap_sets(Plan& plan) {
  const auto root_of = [&](size_t buffer) {
    while (plan.memory[buffer].swap_set != buffer)
      buffer = plan.memory[buffer].swap_set = plan.memory[plan.memory[buffer].swap_set].swap_set;
    return buffer;
  };
  for (size_t id = 0; id < plan.memory.size(); ++id) plan.memory[id].swap_set = id;
  for (const Plan::Entry& entry : plan.steps) {
    const auto* swap = entry.step != nullptr ? std::get_if<SwapStep>(&entry.step->action) : nullptr;
    if (swap == nullptr) continue;
    for (const size_t buffer : swap->buffers)
      plan.memory[root_of(buffer)].swap_set = root_of(swap->buffers.front());
  }
  for (size_t id = 0; id < plan.memory.size(); ++id) plan.memory[id].swap_set = root_of(id);
}

void find_image_views(Plan& plan) {
  for (const Plan::Entry& entry : plan.steps) {
    const auto* launch = entry.step != nullptr ? std::get_if<LaunchStep>(&entry.step->action) : nullptr;
    if (launch == nullptr) continue;
    for (const Argument& argument : launch->arguments) {
      const auto* memory = std::get_if<Argument::Memory>(&argument.value);
      if (memory != nullptr && argument.parameter->image_kind == Parameter::ImageKind::of_buffer)
        plan.memory[plan.memory[memory->region.buffer().id].swap_set].has_image_view = true;
    }
  }
  for (Plan::Memory& memory : plan.memory)
    memory.has_image_view = plan.memory[memory.swap_set].has_image_view;
}

void find_homes(Plan& plan) {
  for (const Plan::Entry& entry : plan.steps) {
    for (const MemoryUse& use : entry.effects.memory) {
      Plan::Memory& memory = plan.memory[use.buffer.id];
      memory.snapshot = memory.snapshot || use.buffer.initial;
      if (use.on_device && std::holds_alternative<LaunchStep>(entry.step->action))
        plan.memory[memory.swap_set].on_device = true;
    }
  }
  for (Plan::Memory& memory : plan.memory) memory.on_device = plan.memory[memory.swap_set].on_device;
}

}  // namespace

Plan schedule(const BoundCase& bound, const ScheduleOptions& options) {
  Plan plan{.queues = {"main"}};
  plan.steps.resize(bound.step_count);
  plan.memory.resize(options.buffers);
  place_steps(bound.steps, {}, options, plan);
  place_steps(bound.final_checks, {}, options, plan);
  if (bound.checks_output) find_printing_launches(plan);
  find_swap_sets(plan);
  find_homes(plan);
  find_image_views(plan);
  order_streams(bound, options.one_at_a_time, plan);
  if (plan.queues.size() > 1) place_events(bound, plan);
  return plan;
}

}  // namespace clpipe::core
