#include "bind/bound_case.hpp"

namespace clpipe::core {

void for_each_step(const std::vector<Step>& steps, FunctionRef<void(const Step&)> visit) {
  for (const Step& step : steps) for_each_step(step, visit);
}

void for_each_step(const Step& step, FunctionRef<void(const Step&)> visit) {
  visit(step);
  if (const auto* group = std::get_if<GroupStep>(&step.action)) for_each_step(group->steps, visit);
  if (const auto* loop = std::get_if<LoopStep>(&step.action)) for_each_step(loop->steps, visit);
  if (const auto* streams = std::get_if<StreamsStep>(&step.action)) {
    for (const StreamsStep::Stream& stream : streams->streams) for_each_step(stream.steps, visit);
  }
}

void for_each_written_buffer(const Step& step, FunctionRef<void(size_t)> visit) {
  const Overloaded note{
      [&](const LaunchStep& launch) {
        for (const Argument& argument : launch.arguments) {
          const auto* memory = std::get_if<Argument::Memory>(&argument.value);
          if (memory != nullptr && memory->writes) visit(memory->region.buffer().id);
        }
      },
      [&](const SwapStep& swap) {
        for (const size_t id : swap.buffers) visit(id);
      },
      [&](const FillStep& fill) { visit(fill.region.buffer().id); },
      [&](const CopyStep& copy) { visit(copy.to.buffer().id); },
      [](const auto& /*other*/) {},
  };
  std::visit(note, step.action);
}

}  // namespace clpipe::core
