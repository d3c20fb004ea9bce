#include "execute/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <span>
#include <variant>

#include "base/text.hpp"
#include "bind/struct_argument.hpp"
#include "memory/region_copy.hpp"

namespace clpipe::core {

Launcher::Launcher(const LaunchStep& step, Workspace& workspace, bool records_event)
    : step_(step),
      workspace_(workspace),
      call_(*step.program, *step.signature, workspace.runtime().device().info()),
      records_event_(records_event),
      has_fixed_size_(has_fixed_size(step)) {
  const auto varies = [](const Formula& formula) { return !formula.uses().empty(); };
  for (size_t index = 0; index < step.arguments.size(); ++index) {
    const Argument& argument = step.arguments[index];
    std::visit(Overloaded{
                   [&](const Argument::Null&) { call_.set_null(index); },
                   [&](const Argument::Value& value) {
                     if (std::ranges::any_of(value.lanes, varies)) varying_.push_back(index);
                   },
                   [&](const Argument::Element&) { varying_.push_back(index); },
                   [&](const Argument::Struct& value) {
                     if (!value.fields.uses().empty() || value.fields.reads_files())
                       varying_.push_back(index);
                   },
                   [&](const Argument::Local& local) {
                     if (varies(local.count)) varying_.push_back(index);
                   },
                   [&](const Argument::Memory& memory) {
                     const RegionFormula& region = memory.region;
                     sources_.push_back({&memory,
                                         {region.buffer().id, region.is_initial()},
                                         region.is_computed(),
                                         region.uses().empty()});
                     has_fixed_regions_ = has_fixed_regions_ && sources_.back().is_fixed;
                     call_.memory().push_back({.index = index,
                                               .name = region.buffer().name,
                                               .where = argument.where,
                                               .writes = memory.writes});
                   },
                   [&](const SamplerMode& mode) {
                     call_.set_sampler(
                         index, *samplers_.emplace_back(workspace.runtime().device().make_sampler(mode)));
                   },
               },
               argument.value);
  }
}

bool Launcher::prepare() {
  if (is_first_ || !has_fixed_size_) {
    const LaunchSize size = evaluate_size(step_, workspace_);
    if (size.global[0] == 0 || size.global[1] == 0 || size.global[2] == 0) return false;
    call_.set_size(size);
  }
  if (is_first_) {
    for (size_t index = 0; index < step_.arguments.size(); ++index) set_argument(index);
  } else {
    for (const size_t index : varying_) set_argument(index);
  }
  call_.check_limits();
  for (size_t k = 0; k < sources_.size(); ++k) locate(sources_[k], call_.memory()[k]);
  // Two names never share a storage, so a swap cannot make an overlap.
  if ((is_first_ || !has_fixed_regions_) && !step_.allows_overlap) call_.check_overlaps();
  is_first_ = false;
  return true;
}

void Launcher::set_argument(size_t index) {
  const Argument& argument = step_.arguments[index];
  if (std::holds_alternative<Argument::Value>(argument.value)) {
    std::array<std::byte, largest_value_argument> encoded;
    if (argument.parameter->type->width() == 3) encoded.fill({});
    encode_value(argument, workspace_, encoded.data());
    call_.set_value(index, std::span(encoded).first(argument.parameter->size));
  } else if (const auto* one = std::get_if<Argument::Element>(&argument.value)) {
    set_element(index, one->element);
  } else if (const auto* value = std::get_if<Argument::Struct>(&argument.value)) {
    call_.set_value(index, evaluate_struct(*value, workspace_));
  } else if (const auto* local = std::get_if<Argument::Local>(&argument.value)) {
    call_.set_local(index, evaluate_local_bytes(*local, workspace_));
  }
}

void Launcher::set_element(size_t index, const RegionFormula& element) {
  const Argument& argument = step_.arguments[index];
  const Region region = element.evaluate(workspace_);
  if (region.count() != 1) {
    fail_input(argument.where, fmt::format("parameter '{}' takes one element, but this is {}",
                                           argument.parameter->name, counted(region.count(), "element")));
  }
  const HostView view = element.read(workspace_, region);
  call_.set_value(index, {view.data + region.first * element.buffer().type.size(), argument.parameter->size});
}

void Launcher::locate(Source& source, KernelCall::Memory& memory) {
  if (is_first_ || !source.is_fixed)
    memory.bytes =
        evaluate_argument_bytes(*source.argument, workspace_, workspace_.runtime().device().info().alignment);
  memory.storage = &workspace_.storage(source.buffer);
  if (!source.is_computed) return;

  const RegionFormula& region = source.argument->region;
  const BufferSymbol& array = region.buffer();
  if (!source.computed_copy) {
    StorageSpec spec = memory.storage->spec();
    spec.type = array.type;
    spec.shape = array.shape;
    source.computed_copy =
        std::make_unique<Storage>(workspace_.runtime().device(), workspace_.queues(), std::move(spec));
  }
  memory.storage = source.computed_copy.get();
  const Region bytes = Region::flat(memory.bytes.begin, memory.bytes.size());
  if (bytes.count() > 0)
    copy_on_host(region.read(workspace_, Region::whole(array.shape)).data, bytes, *memory.storage, bytes, 1);
}

bool Launcher::has_finite_values() const {
  for (size_t index = 0; index < step_.arguments.size(); ++index) {
    const Argument& argument = step_.arguments[index];
    const auto* one = std::get_if<Argument::Element>(&argument.value);
    const auto* written = std::get_if<Argument::Struct>(&argument.value);
    if (one == nullptr && written == nullptr && !std::holds_alternative<Argument::Value>(argument.value))
      continue;
    const Type& type = one != nullptr       ? one->element.buffer().type
                       : written != nullptr ? written->type
                                            : *argument.parameter->type;
    for (const Slot& slot : type.slots()) {
      if (!std::isfinite(load_value(slot.scalar, &call_.value(index)[slot.offset]).as_real())) return false;
    }
  }
  return true;
}

}  // namespace clpipe::core
