#include "tools/probe_payload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <random>
#include <tuple>

#include "base/checked.hpp"
#include "base/text.hpp"
#include "data/convert.hpp"

namespace clpipe::core {
namespace {

uint64_t largest_value(Scalar scalar) {
  return std::numeric_limits<uint64_t>::max() >> (64 - 8 * size_of(scalar) + (is_unsigned(scalar) ? 0 : 1));
}

/// An argument whose bytes are still to be made.
struct ArgumentPlan {
  ProbeArgument argument;
  /// It is a value, or a struct that stands for some.
  bool is_settings = false;
  /// For each scalar of the type, the integer that it holds in every element, if it has one.
  std::vector<std::optional<uint64_t>> integers;
};

/// Integers stay below `bound`, so that they are safe as indices.
Number made_up_element(Scalar scalar, size_t index, size_t bound, std::mt19937_64* random) {
  constexpr size_t whole_halves = 2048;
  if (!is_real(scalar)) {
    const uint64_t limit = std::min<uint64_t>(std::max<size_t>(bound, 2) - 1, largest_value(scalar)) + 1;
    return Number::of_ulong((random != nullptr ? (*random)() : index) % limit);
  }
  if (random != nullptr) return Number::of_real(static_cast<double>((*random)() >> 11) * 0x1p-52 - 1);
  return Number::of_real(static_cast<double>(scalar == Scalar::f16 ? index % whole_halves : index));
}

class PayloadMaker {
 public:
  PayloadMaker(BuiltProgram& program, const Signature& signature, const Kernel& kernel,
               const DeviceInfo& device, size_t size)
      : program_(program),
        signature_(signature),
        kernel_(kernel),
        device_(device),
        size_(size),
        side_(size) {}

  ProbePayloads flat() {
    for (const Parameter& parameter : signature_.parameters) {
      // Nothing is known of a struct's fields, so it is filled as floats.
      const size_t element_size = parameter.size != 0 ? parameter.size : sizeof(uint32_t);
      const Type type = parameter.type.value_or(parameter.size == 0                 ? Scalar::u32
                                                : element_size % sizeof(float) == 0 ? Scalar::f32
                                                                                    : Scalar::u8);
      const bool is_value = parameter.form == Parameter::Form::value;
      ArgumentPlan plan{{type, element_size, {is_value ? 1 : size_}}, is_value};
      if (parameter.form == Parameter::Form::local_pointer) plan.argument.local_bytes = size_ * element_size;
      if (is_value) plan.integers.assign(type.slots().size(), size_);
      add(parameter, std::move(plan));
    }
    return finish(flat_launch());
  }

  ProbePayloads guessed(bool is_smallest) {
    // Rows of this many scalars keep a vector of four aligned.
    constexpr size_t smallest_side = 4;
    const SourceOutline outline(program_.source());
    const KernelGuess guess(outline, signature_);
    side_ = is_smallest ? smallest_side : guess.side_for(size_);
    counts_below_side_ = true;
    for (const Parameter& parameter : signature_.parameters) {
      ArgumentPlan plan = guessed_plan(outline, guess, parameter, is_smallest);
      const Type& type = plan.argument.type;
      for (const Slot& slot : type.slots()) {
        const std::string_view name = type.is_struct()   ? words_in(slot.path).front()
                                      : plan.is_settings ? std::string_view(parameter.name)
                                                         : "";
        const std::optional<SideMultiple> known = guess.integer(name, slot.scalar);
        plan.integers.push_back(known              ? known->at(side_)
                                : plan.is_settings ? std::optional<uint64_t>(1)
                                                   : std::nullopt);
      }
      add(parameter, std::move(plan));
    }
    return finish(guessed_launch(guess));
  }

 private:
  ArgumentPlan guessed_plan(const SourceOutline& outline, const KernelGuess& guess,
                            const Parameter& parameter, bool is_smallest) {
    constexpr size_t most_room = size_t{1} << 20;
    if (parameter.form == Parameter::Form::sampler) return {};
    if (parameter.form == Parameter::Form::local_pointer) return {{.local_bytes = guess.local_bytes()}};
    const KernelGuess::Memory memory = guess.memory(parameter, side_);
    ProbeArgument argument{.element_size = memory.type ? memory.type->size() : parameter.size};
    const std::optional<Type> type = memory.type ? memory.type : outline.declared_struct(program_, parameter);
    // Small integers do no harm in a field of any type.
    argument.type = type.value_or(parameter.size % sizeof(uint32_t) == 0 ? Scalar::u32 : Scalar::u8);
    for (const SideMultiple& extent : memory.shape) argument.shape.push_back(extent.at(side_));
    if (is_smallest && parameter.image_rank != 0 && parameter.image_kind != Parameter::ImageKind::of_buffer) {
      for (size_t axis = 0; axis < argument.shape.rank; ++axis) argument.shape.extents[axis] *= 8;
    } else if (is_smallest && parameter.form == Parameter::Form::global_pointer && !memory.is_exact) {
      argument.shape = {std::max(argument.shape.count(), most_room / argument.element_size)};
    }
    return {argument, memory.is_settings};
  }

  void add(const Parameter& parameter, ArgumentPlan plan) {
    const ProbeArgument& argument = plan.argument;
    const bool is_local = parameter.form == Parameter::Form::local_pointer;
    local_bytes_ += argument.local_bytes;
    if (is_local || points_to_buffer(parameter)) {
      const uint64_t need =
          is_local ? local_bytes_ : argument.shape.checked_bytes(argument.element_size).value_or(SIZE_MAX);
      const uint64_t limit = is_local ? device_.local_memory - std::min<uint64_t>(device_.local_memory,
                                                                                  kernel_.own_local_memory())
                             : parameter.form == Parameter::Form::constant_pointer ? device_.constant_memory
                                                                                   : device_.max_allocation;
      if (need > limit) {
        fail_run({}, fmt::format("'{}' brings the need to {}, and the device has {}; lower --size",
                                 parameter.to_string(), byte_size(need), byte_size(limit)));
      }
    }
    plans_.push_back(std::move(plan));
  }

  ProbePayloads finish(const LaunchSize& launch) {
    ProbePayloads payloads{launch};
    std::mt19937_64 random(size_);
    for (size_t k = 0; k < plans_.size(); ++k) {
      const Parameter::Form form = signature_.parameters[k].form;
      if (form != Parameter::Form::local_pointer && form != Parameter::Form::sampler) {
        plans_[k].argument.bytes = {bytes_of(plans_[k], nullptr), bytes_of(plans_[k], &random)};
      }
      payloads.arguments.push_back(std::move(plans_[k].argument));
    }
    return payloads;
  }

  /// With no `random`, memory counts up.
  std::vector<std::byte> bytes_of(const ArgumentPlan& plan, std::mt19937_64* random) const {
    const ProbeArgument& argument = plan.argument;
    const std::vector<Slot>& slots = argument.type.slots();
    const size_t step = argument.type.size();
    std::vector<std::byte> bytes(argument.element_size * argument.shape.count());
    for (size_t at = 0, index = 0; at < bytes.size(); at += step) {
      for (size_t k = 0; k < slots.size(); ++k, ++index) {
        const Scalar scalar = slots[k].scalar;
        const bool is_fixed = !is_real(scalar) && k < plan.integers.size() && plan.integers[k];
        const Number number =
            is_fixed ? Number::of_ulong(std::min(*plan.integers[k], largest_value(scalar)))
            : plan.is_settings
                ? Number::of_real(random != nullptr ? 0.75 : 2.5)
                : made_up_element(scalar, counts_below_side_ ? index % side_ : index, side_, random);
        std::ignore = store_value(number, scalar, &bytes[at + slots[k].offset]);
      }
    }
    return bytes;
  }

  LaunchSize flat_launch() const {
    LaunchSize launch{.global = {size_, 1, 1}};
    if (!signature_.required_local) {
      constexpr size_t usual_group = 64;
      size_t group = std::min(usual_group, kernel_.max_work_group_size());
      while (size_ % group != 0) --group;
      launch.local = {group, 1, 1};
      return launch;
    }
    launch.local = *signature_.required_local;
    const size_t layer = launch.local[1] * launch.local[2];
    if (size_ % (launch.local[0] * layer) != 0) {
      fail_run({}, fmt::format("--size must be a multiple of the kernel's work-group size, {}",
                               launch.local[0] * layer));
    }
    launch.rank = 3;
    launch.global = {size_ / layer, launch.local[1], launch.local[2]};
    return launch;
  }

  LaunchSize guessed_launch(const KernelGuess& guess) const {
    const std::vector<SideMultiple> global = guess.global(side_);
    LaunchSize launch{.rank = global.size(), .local = {1, 1, 1}};
    size_t room = kernel_.max_work_group_size();
    for (size_t k = 0; k < launch.rank; ++k) {
      launch.global[k] = global[k].at(side_);
      launch.local[k] = std::gcd(guess.local()[k], launch.global[k]);
      if (signature_.required_local) continue;
      while (launch.local[k] > room) launch.local[k] /= 2;
      room /= launch.local[k];
    }
    return launch;
  }

  BuiltProgram& program_;
  const Signature& signature_;
  const Kernel& kernel_;
  const DeviceInfo& device_;
  size_t size_;
  size_t side_;
  /// Reals too stay below the side, since a kernel may make an index of one.
  bool counts_below_side_ = false;
  uint64_t local_bytes_ = 0;
  std::vector<ArgumentPlan> plans_;
};

}  // namespace

std::string_view word_for(ProbeSizing sizing) {
  constexpr std::string_view words[] = {"flat", "shaped", "smallest"};
  return words[static_cast<size_t>(sizing)];
}

bool has_flat_payloads(const Signature& signature) {
  return std::ranges::all_of(signature.parameters, [](const Parameter& parameter) {
    return parameter.form == Parameter::Form::value
               ? parameter.type.has_value()
               : parameter.form == Parameter::Form::local_pointer || points_to_buffer(parameter);
  });
}

ProbePayloads make_payloads(BuiltProgram& program, const Signature& signature, const Kernel& kernel,
                            const DeviceInfo& device, ProbeSizing sizing, size_t size) {
  if (const Parameter* unfit = unfit_parameter(signature))
    fail_run({}, fmt::format("no value can be made up for '{}'", unfit->to_string()));
  PayloadMaker maker(program, signature, kernel, device, size);
  return sizing == ProbeSizing::flat ? maker.flat() : maker.guessed(sizing == ProbeSizing::smallest);
}

}  // namespace clpipe::core
