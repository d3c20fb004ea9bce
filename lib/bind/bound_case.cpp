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

}  // namespace clpipe::core
