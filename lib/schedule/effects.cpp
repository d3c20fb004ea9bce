#include "schedule/effects.hpp"

#include <optional>
#include <variant>

namespace clpipe::core {
namespace {

class EffectFinder {
 public:
  EffectFinder(Effects& effects, size_t alignment) : effects_(effects), alignment_(alignment) {}

  void reads(const Uses& uses) {
    for (const BufferRef buffer : uses.buffers) effects_.memory.push_back({buffer});
    effects_.variables_read.insert(effects_.variables_read.end(), uses.variables.begin(),
                                   uses.variables.end());
  }
  void reads(const std::optional<Formula>& formula) {
    if (formula) reads(formula->uses());
  }
  void reads(const std::vector<Formula>& formulas) {
    for (const Formula& formula : formulas) reads(formula.uses());
  }

  void operator()(const LaunchStep& launch) {
    reads(launch.global);
    reads(launch.local);
    reads(launch.offset);
    if (launch.flops) reads(launch.flops->uses());
    if (launch.bytes) reads(launch.bytes->uses());
    for (const Argument& argument : launch.arguments) {
      std::visit(
          Overloaded{[&](const Argument::Value& value) { reads(value.lanes); },
                     [&](const Argument::Element& one) { touches(one.element, false, false); },
                     [&](const Argument::Memory& memory) { touches(memory.region, memory.writes, true); },
                     [&](const Argument::Local& local) { reads(local.count.uses()); },
                     [&](const Argument::Struct& value) {
                       reads(value.fields.uses());
                       effects_.in_order |= value.fields.reads_files() || value.fields.calls_python();
                     },
                     [](const auto&) {}},
          argument.value);
    }
  }

  void operator()(const CopyStep& copy) {
    touches(copy.from, false, true);
    touches(copy.to, true, true);
  }

  void operator()(const FillStep& fill) {
    reads(fill.data.uses());
    touches(fill.region, true, true);
    effects_.in_order = fill.data.reads_files() || fill.data.calls_python();
  }

  void operator()(const SetStep& set) {
    for (const SetStep::Item& item : set.items) {
      reads(item.value.uses());
      effects_.variables_written.push_back(item.variable.slot);
    }
  }

  void operator()(const RecordStep& record) {
    for (const RecordStep::Item& item : record.items) reads(item.value.uses());
    effects_.in_order = true;
  }

  void operator()(const CheckStep& check) {
    if (check.name) reads(check.name->uses());
    effects_.in_order = true;
    std::visit(Overloaded{[&](const Formula& condition) { reads(condition.uses()); },
                          [&](const CheckStep::Output& output) { reads(output.expected.uses()); },
                          [&](const CheckStep::SameElements& same) {
                            touches(same.region, false, false);
                            touches(same.expected, false, false);
                          },
                          [&](const CheckStep::Equals& equals) {
                            touches(equals.region, false, false);
                            reads(equals.expected.uses());
                            for (const auto* bound : {&equals.abs, &equals.rel, &equals.ulp, &equals.norm})
                              reads(*bound);
                          }},
               check.test);
  }

  void operator()(const AppendStep& append) {
    reads(append.values);
    reads(append.path.uses());
    effects_.in_order = true;
  }

  void operator()(const SaveStep& save) {
    if (save.region) touches(*save.region, false, false);
    for (const SaveStep::Item& item : save.arrays) reads(item.array.uses());
    reads(save.path.uses());
    effects_.in_order = true;
  }

  void operator()(const PrintStep& print) {
    reads(print.text.uses());
    effects_.in_order = true;
  }

  void operator()(const LoopStep& loop) {
    std::visit(Overloaded{[&](const RangeFormula& range) { reads(range.uses()); },
                          [&](const std::vector<Formula>& values) { reads(values); }},
               loop.values);
    reads(loop.until);
    reads(loop.stop);
  }

  /// A swap moves no data, and the rest only hold other steps.
  void operator()(const SwapStep& /*swap*/) {}
  void operator()(const GroupStep& /*group*/) {}
  void operator()(const StreamsStep& /*streams*/) {}

 private:
  void touches(const RegionFormula& formula, bool writes, bool on_device) {
    reads(formula.uses());
    MemoryUse use{{formula.buffer().id, formula.is_initial()},
                  MemoryUse::everything,
                  writes,
                  on_device && !formula.is_computed()};
    const std::optional<Region>& region = formula.constant();
    if (region && region->is_contiguous() && !formula.is_computed()) {
      const Range bytes = region->span().scaled(formula.buffer().type.size());
      if (bytes.begin % alignment_ == 0) use.bytes = bytes;
    }
    effects_.memory.push_back(use);
  }

  Effects& effects_;
  size_t alignment_;
};

}  // namespace

Effects effects_of(const Step& step, size_t alignment) {
  Effects effects;
  EffectFinder finder(effects, alignment);
  finder.reads(step.when);
  std::visit(finder, step.action);
  return effects;
}

}  // namespace clpipe::core
