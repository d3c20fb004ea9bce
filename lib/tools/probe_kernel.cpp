#include "tools/probe_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/checked.hpp"
#include "base/text.hpp"
#include "execute/kernel_call.hpp"
#include "execute/profiler.hpp"

namespace clpipe::core {
namespace {

using ProbeBytes = std::vector<std::byte>;
/// For each parameter, what its memory holds after a launch.
using Payload = std::vector<ProbeBytes>;

/// The first element in which `differs(offset, length)` holds for a scalar. Padding is left out.
template <class Test>
std::optional<size_t> first_element_where(const ProbeArgument& argument, size_t bytes, Test differs) {
  const Type& type = argument.type;
  for (size_t at = 0; at < bytes; at += type.size()) {
    const auto slot_differs = [&](const Slot& slot) {
      return differs(at + slot.offset, size_of(slot.scalar));
    };
    if (type.is_struct() ? std::ranges::any_of(type.slots(), slot_differs)
                         : differs(at, type.width() * size_of(type.scalar())))
      return at / argument.element_size;
  }
  return std::nullopt;
}

Signature with_shared_bytes(Signature signature, const BuiltProgram& program) {
  if (signature.language != SourceLanguage::cuda) return signature;
  const SourceOutline outline(program.source());
  if (KernelGuess(outline, signature).takes_shared_bytes())
    signature.parameters.push_back(shared_bytes_parameter());
  return signature;
}

class KernelProbe {
 public:
  KernelProbe(Device& device, Queue& queue, BuiltProgram& program, const Signature& signature,
              ProbeSizing sizing, size_t size)
      : device_(device),
        queues_(device.info(), std::array{&queue}, &profiler_),
        signature_(with_shared_bytes(signature, program)),
        call_(program, signature_, device.info()),
        payloads_(make_payloads(program, signature_, call_.kernel(), device.info(), sizing, size)),
        margin_(round_up(size_t{16} << 10, device.info().alignment)) {}

  ProbeFinding find() {
    call_.set_size(payloads_.launch);
    std::array<Payload, 4> outputs;
    for (size_t k = 0; k < outputs.size(); ++k) outputs[k] = run(k % 2);
    for (const KernelCall::Memory& memory : call_.memory())
      finding_.bytes +=
          memory.bytes.size() * (signature_.parameters[memory.index].access == Access::read ? 1 : 2);
    judge(outputs);
    return finding_;
  }

 private:
  Storage& image_copy(const Parameter& parameter, const ProbeArgument& argument, const ProbeBytes& bytes) {
    if (!device_.info().images) fail_run({}, "the device has no images");
    StorageSpec spec{.type = argument.type,
                     .shape = argument.shape,
                     .layers = parameter.image_kind == Parameter::ImageKind::layers};
    if (parameter.image_kind != Parameter::ImageKind::of_buffer) spec.image = ImageValues::raw;
    Storage& storage = storages_.emplace_back(device_, queues_, std::move(spec));
    std::ranges::copy(bytes, storage.overwrite(storage.all()));
    return storage;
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

  ProbeBytes contents(const KernelCall::Memory& memory) {
    const size_t size = memory.bytes.size();
    if (memory.storage->spec().guard == 0) {
      const std::byte* pixels = memory.storage->read(memory.bytes);
      return {pixels, pixels + size};
    }
    ProbeBytes padded(size + 2 * margin_);
    queues_.current().read_and_finish(std::array{Download{&memory.storage->with_guards(), 0, padded}});
    const std::span all(padded);
    const auto is_intact = [](std::span<std::byte> margin) {
      return std::ranges::all_of(margin, [](std::byte each) { return each == margin_byte; });
    };
    if (!is_intact(all.first(margin_)) || !is_intact(all.last(margin_))) {
      throw Error(Fault::driver,
                  {.message = fmt::format("it writes outside the {} of '{}'",
                                          counted(payloads_.arguments[memory.index].shape.count(), "element"),
                                          memory.name)});
    }
    return {&padded[margin_], &padded[margin_ + size]};
  }

  Payload run(size_t which) {
    call_.memory().clear();
    for (size_t k = 0; k < payloads_.arguments.size(); ++k) {
      const Parameter& parameter = signature_.parameters[k];
      const ProbeArgument& argument = payloads_.arguments[k];
      const ProbeBytes& bytes = argument.bytes[which];
      if (parameter.form == Parameter::Form::value) {
        call_.set_value(k, bytes);
      } else if (parameter.form == Parameter::Form::local_pointer) {
        call_.set_local(k, argument.local_bytes);
      } else if (parameter.form == Parameter::Form::sampler) {
        if (!sampler_) sampler_ = device_.make_sampler({});
        call_.set_sampler(k, *sampler_);
      } else {
        Storage& storage =
            points_to_buffer(parameter) ? guarded_copy(bytes) : image_copy(parameter, argument, bytes);
        call_.memory().push_back({k, parameter.name, {}, &storage, storage.all(), true});
      }
    }
    call_.check_limits();
    profiler_.reset();
    call_.submit(queues_, signature_.name, false);
    queues_.drain();
    const double seconds = profiler_.kernel_times().at(0).seconds;
    finding_.seconds = std::min(seconds, finding_.seconds.value_or(seconds));
    Payload output(payloads_.arguments.size());
    for (const KernelCall::Memory& memory : call_.memory()) output[memory.index] = contents(memory);
    return output;
  }

  /// `outputs` are those of the first input, the second, the first again and the second again.
  void judge(const std::array<Payload, 4>& outputs) {
    std::vector<std::string> written;
    bool is_sensitive = false;
    for (size_t k = 0; k < signature_.parameters.size(); ++k) {
      const Parameter& parameter = signature_.parameters[k];
      const ProbeArgument& argument = payloads_.arguments[k];
      const auto differ = [&](const ProbeBytes& a, const ProbeBytes& b, size_t at, size_t length) {
        return std::memcmp(&a[at], &b[at], length) != 0;
      };
      const auto varies = [&](size_t at, size_t length) {
        return differ(outputs[0][k], outputs[2][k], at, length) ||
               differ(outputs[1][k], outputs[3][k], at, length);
      };
      const auto changes = [&](size_t at, size_t length) {
        return differ(argument.bytes[0], outputs[0][k], at, length) ||
               differ(argument.bytes[1], outputs[1][k], at, length);
      };
      // What the kernel leaves alone differs between the payloads too, and proves nothing.
      const auto follows_input = [&](size_t at, size_t length) {
        return changes(at, length) && differ(outputs[0][k], outputs[1][k], at, length);
      };
      const size_t bytes = outputs[0][k].size();
      if (const auto element = first_element_where(argument, bytes, varies)) {
        return conclude(
            ProbeVerdict::nondeterministic,
            fmt::format("{}[{}] differs between two runs on one input", parameter.name, *element));
      }
      if (first_element_where(argument, bytes, changes))
        written.push_back(fmt::format("'{}'", parameter.name));
      is_sensitive = is_sensitive || first_element_where(argument, bytes, follows_input);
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
  Signature signature_;
  KernelCall call_;
  ProbePayloads payloads_;
  size_t margin_;
  std::unique_ptr<Sampler> sampler_;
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
                          const Signature& signature, ProbeSizing sizing, size_t size) {
  std::unique_ptr<KernelProbe> probe;
  try {
    probe = std::make_unique<KernelProbe>(device, timed_queue, program, signature, sizing, size);
    return probe->find();
  } catch (const Error& error) {
    // After an overrun the heap may be damaged, and freeing the buffers would abort or hang.
    static KernelProbe* abandoned = nullptr;
    if (error.fault() == Fault::driver && abandoned == nullptr) abandoned = probe.release();
    return {error.fault() == Fault::driver ? ProbeVerdict::crash : ProbeVerdict::bad_arguments, error.what()};
  } catch (const std::bad_alloc&) {
    return {ProbeVerdict::bad_arguments, "the host has no memory for the payloads; lower --size"};
  }
}

}  // namespace clpipe::core
