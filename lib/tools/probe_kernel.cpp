#include "tools/probe_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <limits>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "base/checked.hpp"
#include "base/text.hpp"
#include "data/convert.hpp"
#include "execute/kernel_call.hpp"
#include "execute/profiler.hpp"

namespace clpipe::core {
namespace {

using ProbeBytes = std::vector<std::byte>;
/// For each parameter, its value or its buffer's contents.
using Payload = std::vector<ProbeBytes>;

bool points_to_buffer(const Parameter& parameter) {
  return parameter.form == Parameter::Form::global_pointer ||
         parameter.form == Parameter::Form::constant_pointer;
}

/// How a parameter's data is made up. Nothing is known of a struct's fields, so it is filled as floats.
struct ProbeElement {
  explicit ProbeElement(const Parameter& parameter)
      : size(parameter.size != 0 ? parameter.size : sizeof(uint32_t)),
        type(parameter.type.value_or(parameter.size == 0         ? Scalar::u32
                                     : size % sizeof(float) == 0 ? Scalar::f32
                                                                 : Scalar::u8)) {}

  size_t size;
  Type type;
};

uint64_t largest_value(Scalar scalar) {
  return std::numeric_limits<uint64_t>::max() >> (64 - 8 * size_of(scalar) + (is_unsigned(scalar) ? 0 : 1));
}

/// Integers stay below `size`, so that they are safe as indices.
Number made_up_element(Scalar scalar, size_t index, size_t size, std::mt19937_64* random) {
  constexpr size_t whole_halves = 2048;
  if (!is_real(scalar)) {
    const uint64_t limit = std::min<uint64_t>(std::max<size_t>(size, 2) - 1, largest_value(scalar)) + 1;
    return Number::of_ulong((random != nullptr ? (*random)() : index) % limit);
  }
  if (random != nullptr) return Number::of_real(static_cast<double>((*random)() >> 11) * 0x1p-52 - 1);
  return Number::of_real(static_cast<double>(scalar == Scalar::f16 ? index % whole_halves : index));
}

/// With no `random`, buffers count up.
ProbeBytes made_up_argument(const Parameter& parameter, size_t size, std::mt19937_64* random) {
  const bool is_value = parameter.form == Parameter::Form::value;
  if (!is_value && !points_to_buffer(parameter)) return {};
  const ProbeElement element(parameter);
  const Scalar scalar = element.type.scalar();
  const Number value = is_real(scalar) ? Number::of_real(random != nullptr ? 0.75 : 2.5)
                                       : Number::of_ulong(std::min<uint64_t>(size, largest_value(scalar)));
  ProbeBytes bytes(element.size * (is_value ? 1 : size));
  size_t index = 0;
  for (size_t at = 0; at < bytes.size(); at += element.type.size()) {
    for (const Slot& slot : element.type.slots()) {
      const Number number = is_value ? value : made_up_element(scalar, index++, size, random);
      std::ignore = store_value(number, scalar, &bytes[at + slot.offset]);
    }
  }
  return bytes;
}

/// The first element in which `differs(offset, length)` holds. A 3-wide vector's padding is left out.
template <class Test>
std::optional<size_t> first_element_where(const Parameter& parameter, size_t bytes, Test differs) {
  const ProbeElement element(parameter);
  const size_t used = element.type.width() * size_of(element.type.scalar());
  for (size_t at = 0; at < bytes; at += element.type.size()) {
    if (differs(at, used)) return at / element.size;
  }
  return std::nullopt;
}

class KernelProbe {
 public:
  KernelProbe(Device& device, Queue& queue, BuiltProgram& program, const Signature& signature, size_t size)
      : device_(device),
        queues_(device.info(), std::array{&queue}, &profiler_),
        call_(program, signature, device.info()),
        signature_(signature),
        size_(size),
        margin_(round_up(size_t{16} << 10, device.info().alignment)) {}

  ProbeFinding find() {
    refuse_unfit_arguments();
    call_.set_size(launch_size());
    std::mt19937_64 random(size_);
    std::array<Payload, 2> inputs;
    for (const Parameter& parameter : signature_.parameters) {
      inputs[0].push_back(made_up_argument(parameter, size_, nullptr));
      inputs[1].push_back(made_up_argument(parameter, size_, &random));
      if (points_to_buffer(parameter))
        finding_.bytes += inputs[0].back().size() * (parameter.access == Access::read ? 1 : 2);
    }
    std::array<Payload, 4> outputs;
    for (size_t k = 0; k < outputs.size(); ++k) outputs[k] = run(inputs[k % 2]);
    judge(inputs, outputs);
    return finding_;
  }

 private:
  void refuse_unfit_arguments() const {
    const DeviceInfo& info = device_.info();
    uint64_t local_bytes = 0;
    for (const Parameter& parameter : signature_.parameters) {
      const bool is_value = parameter.form == Parameter::Form::value;
      const bool is_local = parameter.form == Parameter::Form::local_pointer;
      if (is_value ? !parameter.type : !is_local && !points_to_buffer(parameter)) {
        fail_run({}, fmt::format("no value can be made up for '{}'", parameter.to_string()));
      }
      if (is_value) continue;
      const uint64_t bytes =
          checked_multiply(size_, ProbeElement(parameter).size).value_or(info.max_allocation);
      if (is_local) local_bytes += bytes;
      const uint64_t limit =
          is_local ? info.local_memory - std::min(info.local_memory, call_.kernel().own_local_memory())
          : parameter.form == Parameter::Form::constant_pointer ? info.constant_memory
                                                                : info.max_allocation - 2 * margin_;
      if ((is_local ? local_bytes : bytes) > limit) {
        fail_run({}, fmt::format("'{}' brings the need to {}, and the device has {}; lower --size",
                                 parameter.to_string(), byte_size(is_local ? local_bytes : bytes),
                                 byte_size(limit)));
      }
    }
  }

  LaunchSize launch_size() const {
    LaunchSize launch{.global = {size_, 1, 1}};
    if (!signature_.required_local) {
      constexpr size_t usual_group = 64;
      size_t group = std::min(usual_group, call_.kernel().max_work_group_size());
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

  /// With a margin on both sides, so that a small overrun is seen and harms no other kernel's verdict.
  Storage& guarded_copy(const ProbeBytes& bytes) {
    Storage& storage =
        storages_.emplace_back(device_, queues_, StorageSpec{"", Scalar::u8, {bytes.size()}, {}, margin_});
    queues_.current().fill(storage.with_guards(), {0, bytes.size() + 2 * margin_}, std::span(&margin_byte, 1),
                           nullptr);
    std::ranges::copy(bytes, storage.overwrite(storage.all()));
    return storage;
  }

  ProbeBytes contents(Buffer& whole, size_t size, const Parameter& parameter) {
    ProbeBytes padded(size + 2 * margin_);
    queues_.current().read_and_finish(std::array{Download{&whole, 0, padded}});
    const std::span all(padded);
    const auto is_intact = [](std::span<std::byte> margin) {
      return std::ranges::all_of(margin, [](std::byte each) { return each == margin_byte; });
    };
    if (!is_intact(all.first(margin_)) || !is_intact(all.last(margin_))) {
      throw Error(Fault::driver, {.message = fmt::format("it writes outside the {} of '{}'",
                                                         counted(size_, "element"), parameter.name)});
    }
    return {&padded[margin_], &padded[margin_ + size]};
  }

  Payload run(const Payload& input) {
    call_.memory().clear();
    for (size_t k = 0; k < input.size(); ++k) {
      const Parameter& parameter = signature_.parameters[k];
      if (points_to_buffer(parameter)) {
        call_.memory().push_back(
            {k, parameter.name, {}, &guarded_copy(input[k]), {0, input[k].size()}, true});
      } else if (parameter.form == Parameter::Form::local_pointer) {
        call_.set_local(k, size_ * ProbeElement(parameter).size);
      } else {
        call_.set_value(k, input[k]);
      }
    }
    call_.check_limits();
    profiler_.reset();
    call_.submit(queues_, signature_.name, false);
    queues_.drain();
    const double seconds = profiler_.kernel_times().at(0).seconds;
    finding_.seconds = std::min(seconds, finding_.seconds.value_or(seconds));
    Payload output(input.size());
    for (const KernelCall::Memory& memory : call_.memory())
      output[memory.index] =
          contents(memory.storage->with_guards(), memory.bytes.size(), signature_.parameters[memory.index]);
    return output;
  }

  /// `outputs` are those of the first input, the second, the first again and the second again.
  void judge(const std::array<Payload, 2>& inputs, const std::array<Payload, 4>& outputs) {
    std::vector<std::string> written;
    bool is_sensitive = false;
    for (size_t k = 0; k < signature_.parameters.size(); ++k) {
      const Parameter& parameter = signature_.parameters[k];
      const auto differ = [&](const Payload& a, const Payload& b, size_t at, size_t length) {
        return std::memcmp(&a[k][at], &b[k][at], length) != 0;
      };
      const auto varies = [&](size_t at, size_t length) {
        return differ(outputs[0], outputs[2], at, length) || differ(outputs[1], outputs[3], at, length);
      };
      const auto changes = [&](size_t at, size_t length) {
        return differ(inputs[0], outputs[0], at, length) || differ(inputs[1], outputs[1], at, length);
      };
      // What the kernel leaves alone differs between the payloads too, and proves nothing.
      const auto follows_input = [&](size_t at, size_t length) {
        return changes(at, length) && differ(outputs[0], outputs[1], at, length);
      };
      const size_t bytes = outputs[0][k].size();
      if (const auto element = first_element_where(parameter, bytes, varies)) {
        return conclude(
            ProbeVerdict::nondeterministic,
            fmt::format("{}[{}] differs between two runs on one input", parameter.name, *element));
      }
      if (first_element_where(parameter, bytes, changes))
        written.push_back(fmt::format("'{}'", parameter.name));
      is_sensitive = is_sensitive || first_element_where(parameter, bytes, follows_input);
    }
    if (written.empty()) return conclude(ProbeVerdict::no_output, "no buffer changed");
    if (is_sensitive) return conclude(ProbeVerdict::ok, "");
    conclude(ProbeVerdict::input_insensitive,
             "both inputs give the same values in " + join(written, " and "));
  }

  void conclude(ProbeVerdict verdict, std::string reason) {
    finding_.verdict = verdict;
    finding_.reason = std::move(reason);
  }

  /// Whatever type reads it gets a small value, and few kernels write it.
  static constexpr std::byte margin_byte{1};

  Device& device_;
  Profiler profiler_{{"main"}, false};
  Queues queues_;
  KernelCall call_;
  const Signature& signature_;
  size_t size_;
  size_t margin_;
  /// All are kept to the end, so that no run gets memory that an earlier one has used.
  std::deque<Storage> storages_;
  ProbeFinding finding_;
};

}  // namespace

std::string_view word_for(ProbeVerdict verdict) {
  constexpr std::string_view words[] = {
      "ok",          "no output", "input insensitive", "nondeterministic", "bad arguments",
      "build error", "crash",     "timeout",           "not run"};
  return words[static_cast<size_t>(verdict)];
}

ProbeFinding probe_kernel(Device& device, Queue& timed_queue, BuiltProgram& program,
                          const Signature& signature, size_t size) {
  try {
    return KernelProbe(device, timed_queue, program, signature, size).find();
  } catch (const Error& error) {
    return {error.fault() == Fault::driver ? ProbeVerdict::crash : ProbeVerdict::bad_arguments, error.what()};
  } catch (const std::bad_alloc&) {
    return {ProbeVerdict::bad_arguments, "the host has no memory for the payloads; lower --size"};
  }
}

}  // namespace clpipe::core
