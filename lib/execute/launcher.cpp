#include "execute/launcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/text.hpp"
#include "execute/launch_limits.hpp"
#include "memory/region_copy.hpp"

namespace clpipe::core {

Launcher::Launcher(const LaunchStep& step, Workspace& workspace, bool feeds)
    : step_(step),
      workspace_(workspace),
      device_(workspace.runtime().device().info()),
      kernel_(step.program->make_kernel(*step.signature)),
      command_{Submission::Sort::launch, step.kernel, 0, feeds},
      has_fixed_size_(has_fixed_size(step)) {
  for (size_t index = 0; index < step.arguments.size(); ++index) {
    const Argument& argument = step.arguments[index];
    std::visit(Overloaded{
                   [&](const Argument::Null&) { kernel_->set_buffer(index, nullptr); },
                   [&](const Argument::Value& value) {
                     const bool is_fixed = std::ranges::all_of(
                         value.lanes, [](const Formula& lane) { return lane.uses().empty(); });
                     values_.push_back({index, &argument, is_fixed});
                   },
                   [&](const Argument::Element&) { values_.push_back({index, &argument}); },
                   [&](const Argument::Memory& memory) {
                     const RegionFormula& region = memory.region;
                     const BufferRef buffer{region.buffer().id, region.is_initial()};
                     bindings_.push_back({index, &argument, &memory, buffer, memory.writes,
                                          region.is_sorted(), region.uses().empty()});
                     touches_.push_back({.writes = memory.writes, .name = region.buffer().name});
                   },
                   [&](const Argument::Local& local) { locals_.push_back({index, &local}); },
                   [&](const SamplerMode& mode) {
                     kernel_->set_sampler(
                         index, *samplers_.emplace_back(workspace.runtime().device().make_sampler(mode)));
                   },
               },
               argument.value);
  }
  for (size_t second = 0; second < bindings_.size(); ++second) {
    for (size_t first = 0; first < second; ++first) {
      const Binding& a = bindings_[first];
      const Binding& b = bindings_[second];
      if (a.buffer == b.buffer && !a.is_sorted && !b.is_sorted && (a.writes || b.writes))
        aliases_.emplace_back(first, second);
    }
  }
}

bool Launcher::prepare() {
  bool is_reshaped = is_first_;
  if (is_first_ || !has_fixed_size_) {
    const LaunchSize size = evaluate_size(step_, workspace_);
    if (size.global[0] == 0 || size.global[1] == 0 || size.global[2] == 0) return false;
    is_reshaped = is_reshaped || size.local != size_.local;
    size_ = size;
  }
  for (ValueSlot& slot : values_) {
    if (is_first_ || !slot.is_fixed) set_value(slot);
  }
  if (set_locals() || is_reshaped) {
    size_t local_bytes = 0;
    for (const LocalSlot& slot : locals_) local_bytes += slot.bytes;
    check_launch_limits(size_, local_bytes, *kernel_, device_);
  }
  for (Binding& binding : bindings_) locate(binding);
  for (const auto& [first, second] : aliases_) {
    check_overlap(*bindings_[first].argument, bindings_[first].bytes, *bindings_[second].argument,
                  bindings_[second].bytes);
  }
  is_first_ = false;
  return true;
}

void Launcher::set_value(ValueSlot& slot) {
  std::array<std::byte, largest_value_argument> encoded;
  std::span<const std::byte> bytes;
  HostView view;
  if (const auto* one = std::get_if<Argument::Element>(&slot.argument->value)) {
    const Region region = one->element.evaluate(workspace_);
    if (region.count() != 1) {
      fail_input(slot.argument->where,
                 fmt::format("parameter '{}' takes one element, but this is {}",
                             slot.argument->parameter->name, counted(region.count(), "element")));
    }
    const size_t size = one->element.buffer().type.size();
    view = one->element.read(workspace_, region);
    bytes = {view.data + region.first * size, size};
  } else {
    const Type& type = *slot.argument->parameter->type;
    if (type.width() == 3) encoded.fill({});
    encode_value(*slot.argument, workspace_, encoded.data());
    bytes = std::span(encoded).first(slot.argument->parameter->size);
  }
  if (std::ranges::equal(bytes, slot.bytes)) return;
  kernel_->set_value(slot.index, bytes);
  slot.bytes.resize(bytes.size());
  std::ranges::copy(bytes, slot.bytes.begin());
}

bool Launcher::set_locals() {
  bool changed = false;
  for (LocalSlot& slot : locals_) {
    const size_t bytes = evaluate_local_bytes(*slot.local, workspace_);
    if (std::exchange(slot.bytes, bytes) == bytes) continue;
    // Past the limit a driver may refuse the argument itself, with less to say than check_launch_limits.
    if (bytes <= device_.local_memory) kernel_->set_local(slot.index, bytes);
    changed = true;
  }
  return changed;
}

void Launcher::locate(Binding& binding) {
  if (is_first_ || !binding.is_fixed) {
    binding.bytes = evaluate_argument_bytes(*binding.memory, workspace_, device_.alignment);
  }
  binding.storage = &workspace_.storage(binding.buffer);
  if (!binding.is_sorted) return;
  const RegionFormula& region = binding.memory->region;
  if (!binding.sorted_copy) {
    binding.sorted_copy = std::make_unique<Storage>(workspace_.runtime().device(), workspace_.queues(),
                                                    binding.storage->spec());
  }
  binding.storage = binding.sorted_copy.get();
  const Region whole = Region::whole(region.buffer().shape);
  copy_on_host(region.read(workspace_, whole).data, whole, *binding.storage, whole);
}

void Launcher::submit() {
  for (Binding& binding : bindings_) {
    binding.storage->send();
    binding.renewals = binding.storage->limit_parts();
  }
  command_.bytes = 0;
  Touch* touch = touches_.data();
  for (Binding& binding : bindings_) {
    Storage& storage = *binding.storage;
    const bool writes = binding.writes;
    if (binding.set_storage != &storage || binding.set_bytes != binding.bytes ||
        binding.set_renewals != binding.renewals) {
      kernel_->set_buffer(binding.index, storage.argument(binding.bytes).buffer);
      binding.set_storage = &storage;
      binding.set_bytes = binding.bytes;
      binding.set_renewals = binding.renewals;
      touch->history = &storage.history();
      touch->bytes = binding.bytes;
    }
    storage.note_device_use(binding.bytes, writes);
    command_.bytes += binding.bytes.size() * (writes ? 2 : 1);
    ++touch;
  }
  workspace_.queues().submit(command_, touches_, [&](Queue& queue, Token* done) {
    launch_or_explain(queue, *kernel_, size_, done, device_);
  });
}

bool Launcher::has_finite_values() const {
  return std::ranges::all_of(values_, [](const ValueSlot& slot) {
    const auto* one = std::get_if<Argument::Element>(&slot.argument->value);
    const Type& type = one != nullptr ? one->element.buffer().type : *slot.argument->parameter->type;
    return std::ranges::all_of(type.slots(), [&](const Slot& each) {
      return std::isfinite(load_value(each.scalar, &slot.bytes[each.offset]).as_real());
    });
  });
}

}  // namespace clpipe::core
