#include "report/plan_listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>
#include <variant>
#include <vector>

#include "base/text.hpp"
#include "program/language.hpp"
#include "report/terminal.hpp"
#include "schedule/events.hpp"

namespace clpipe::core {
namespace {

std::string buffer_text(const MemoryUse& use, MemoryTable& memory) {
  const BufferSymbol& buffer = memory.symbol(use.buffer.id);
  const size_t size = buffer.type.size();
  std::string name = use.buffer.initial ? fmt::format("initial({})", buffer.name) : buffer.name;
  if (use.bytes.contains({0, buffer.shape.count() * size})) return name;
  return fmt::format("{}[{}:{}]", name, use.bytes.begin / size, use.bytes.end / size);
}

/// `field: read after write`.
std::string hazard_text(const PossibleWait& wait, MemoryTable& memory) {
  std::string text = buffer_text(wait.waiter_use, memory);
  if (wait.awaited_use.buffer.id != wait.waiter_use.buffer.id) {
    text += fmt::format(", swapped with {}", buffer_text(wait.awaited_use, memory));
  }
  return fmt::format("{}: {} after {}{}", text, wait.waiter_use.writes ? "write" : "read",
                     wait.awaited_use.writes ? "write" : "read",
                     wait.across_passes ? ", from the pass before" : "");
}

std::string step_text(const Step& step) {
  const char* sort = std::holds_alternative<StreamsStep>(step.action) ? "streams" : "steps";
  return fmt::format("{} (line {})", step.label.empty() ? sort : printable_line(step.label),
                     step.where.line());
}

class PlanText {
 public:
  explicit PlanText(Instance& instance)
      : bound_(instance.bound()), plan_(instance.plan()), memory_(instance.declarations().memory()) {}

  std::string write() && {
    write_programs();
    write_memory();
    text_ += fmt::format("queues\n  {}\nsteps\n", join(plan_.queues, ", "));
    write_steps(bound_.steps, 1);
    write_steps(bound_.final_checks, 1);
    write_waits();
    return std::move(text_);
  }

 private:
  void write_programs() {
    text_ += bound_.programs.empty() ? "programs\n  none\n" : "programs\n";
    for (const BoundCase::Program& program : bound_.programs) {
      text_ +=
          fmt::format("  {}: for {}\n", &program - bound_.programs.data() + 1, join(program.kernels, ", "));
      for (const Signature& signature : program.built->signatures())
        text_ += fmt::format("       {}\n", signature.to_string());
    }
  }

  void write_memory() {
    text_ += memory_.size() == 0 ? "memory\n  none\n" : "memory\n";
    for (size_t id = 0; id < memory_.size(); ++id) {
      const BufferSymbol& buffer = memory_.symbol(id);
      text_ += fmt::format("  {}: {}{}, {}{}{}{}\n", buffer.name, buffer.type.name(),
                           buffer.shape.to_string(), byte_size(buffer.shape.count() * buffer.type.size()),
                           memory_.init(id) == nullptr ? ", poisoned" : "",
                           plan_.memory[id].on_device ? "" : ", on the host only",
                           plan_.memory[id].snapshot ? ", with a snapshot for initial()" : "");
    }
  }

  std::string remarks_on(const Step& step) {
    const Plan::Entry& entry = plan_.steps[step.id];
    std::vector<std::string> remarks;
    for (const bool writes : {false, true}) {
      std::vector<std::string> names;
      for (const MemoryUse& use : entry.effects.memory) {
        std::string name = buffer_text(use, memory_);
        if (use.writes == writes && std::ranges::find(names, name) == names.end())
          names.push_back(std::move(name));
      }
      if (!names.empty()) remarks.push_back((writes ? "writes " : "reads ") + join(names, ", "));
    }
    if (step.when) remarks.emplace_back("conditional");
    if (entry.records_event) remarks.emplace_back("makes an event");
    for (const size_t queue : entry.end_events)
      remarks.push_back(fmt::format("ends with an event on {}", plan_.queues[queue]));
    return remarks.empty() ? "" : ": " + join(remarks, "; ");
  }

  void write_steps(const std::vector<Step>& steps, size_t depth) {
    const std::string margin(2 * depth, ' ');
    for (const Step& step : steps) {
      text_ += fmt::format("{}{}{}\n", margin, step_text(step), remarks_on(step));
      if (const auto* group = std::get_if<GroupStep>(&step.action)) write_steps(group->steps, depth + 1);
      if (const auto* loop = std::get_if<LoopStep>(&step.action)) write_steps(loop->steps, depth + 1);
      const auto* streams = std::get_if<StreamsStep>(&step.action);
      for (size_t k = 0; streams != nullptr && k < streams->streams.size(); ++k) {
        std::vector<std::string> earlier;
        for (const size_t other : plan_.steps[step.id].after[k])
          earlier.push_back(streams->streams[other].name);
        text_ += fmt::format("{}  {}{}\n", margin, streams->streams[k].name,
                             earlier.empty() ? "" : ", submitted after " + join(earlier, ", "));
        write_steps(streams->streams[k].steps, depth + 2);
      }
    }
  }

  void write_waits() {
    const std::vector<PossibleWait> waits = possible_waits(bound_, plan_);
    text_ += waits.empty() ? "possible waits\n  none\n" : "possible waits\n";
    const auto end_of = [&](const Step& step) {
      return fmt::format("{} on {}", step_text(step), plan_.queues[plan_.steps[step.id].queue]);
    };
    for (const PossibleWait& wait : waits) {
      text_ += fmt::format("  {} -> {}\n    {}\n", end_of(*wait.awaited), end_of(*wait.waiter),
                           hazard_text(wait, memory_));
    }
  }

  const BoundCase& bound_;
  const Plan& plan_;
  MemoryTable& memory_;
  std::string text_;
};

std::string dot_string(const std::string& text) {
  return '"' +
         replace_all(replace_all(replace_all(printable_line(text), "\\", "\\\\"), "\"", "\\\""), "&",
                     "&amp;") +
         '"';
}

}  // namespace

std::string plan_as_text(Instance& instance) { return PlanText(instance).write(); }

std::string plan_as_dot(Instance& instance) {
  const Plan& plan = instance.plan();
  std::map<size_t, std::vector<const Step*>> by_queue;
  for (const Plan::Entry& entry : plan.steps) {
    if (entry.step == nullptr) continue;
    const Step::Action& action = entry.step->action;
    const bool only_holds_steps =
        std::holds_alternative<GroupStep>(action) || std::holds_alternative<StreamsStep>(action);
    if (!only_holds_steps || !entry.effects.memory.empty()) by_queue[entry.queue].push_back(entry.step);
  }
  std::string text =
      fmt::format("digraph {} {{\n  node [shape=box];\n", dot_string(instance.declarations().chosen().id));
  for (const auto& [queue, steps] : by_queue) {
    text += fmt::format("  subgraph cluster_{} {{\n    label={};\n", queue, dot_string(plan.queues[queue]));
    for (size_t k = 0; k < steps.size(); ++k) {
      text += fmt::format("    step{} [label={}];\n", steps[k]->id, dot_string(step_text(*steps[k])));
      if (k > 0) text += fmt::format("    step{} -> step{} [color=gray];\n", steps[k - 1]->id, steps[k]->id);
    }
    text += "  }\n";
  }
  for (const PossibleWait& wait : possible_waits(instance.bound(), plan)) {
    text += fmt::format("  step{} -> step{} [color=red, label={}{}];\n", wait.awaited->id, wait.waiter->id,
                        dot_string(hazard_text(wait, instance.declarations().memory())),
                        wait.across_passes ? ", style=dashed, constraint=false" : "");
  }
  return text + "}\n";
}

std::string plan_sources(const Instance& instance) {
  const std::vector<BoundCase::Program>& programs = instance.bound().programs;
  std::string text;
  if (const std::vector<ProgramSpec>& unbuilt = instance.bound().unbuilt; !unbuilt.empty()) {
    Diagnostics().attempt([&] { text = language_of(unbuilt.front()).gather(unbuilt.front()).text(); });
    return text;
  }
  for (const BoundCase::Program& program : programs) {
    if (programs.size() > 1) {
      text += fmt::format("// ==== program {}, for {} ====\n", &program - programs.data() + 1,
                          printable_line(join(program.kernels, ", ")));
    }
    text += program.built->source().text();
  }
  return text;
}

}  // namespace clpipe::core
