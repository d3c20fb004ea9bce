#include "execute/kernel_call.hpp"

#include <fmt/core.h>

#include <span>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "bind/launch_rules.hpp"

namespace clpipe::core {

namespace {

std::unique_ptr<Kernel> make_supported_kernel(BuiltProgram& program, const Signature& signature) {
  require_supported(signature, {});
  return program.make_kernel(signature);
}

}  // namespace

KernelCall::KernelCall(BuiltProgram& program, const Signature& signature, const DeviceInfo& device)
    : signature_(signature),
      device_(device),
      kernel_(make_supported_kernel(program, signature)),
      launch_{kernel_.get(), {}, std::vector<Launch::Argument>(signature.parameters.size())} {}

void KernelCall::set_size(const LaunchSize& size) {
  is_within_limits_ = is_within_limits_ && size.local == launch_.size.local;
  launch_.size = size;
}

void KernelCall::set_value(size_t index, std::span<const std::byte> bytes) {
  std::get<Launch::Value>(launch_.arguments[index]).assign(bytes.begin(), bytes.end());
}

void KernelCall::set_local(size_t index, size_t bytes) {
  const Launch::Argument local = Launch::Local{bytes};
  is_within_limits_ = std::exchange(launch_.arguments[index], local) == local && is_within_limits_;
}

void KernelCall::check_group_items(size_t limit, std::string_view whose) const {
  const LaunchSize& size = launch_.size;
  const size_t items = size.local[0] * size.local[1] * size.local[2];
  if (items <= limit) return;
  fail_exceeding_device(
      Fault::input, {},
      fmt::format("the local size {} makes work-groups of {} items, over {} limit of {} on {}",
                  size_text(size.local, size.rank), items, whose, limit, device_.name));
}

void KernelCall::check_limits() {
  if (is_within_limits_) return;
  const LaunchSize& size = launch_.size;
  for (size_t axis = 0; axis < size.rank; ++axis) {
    if (size.local[axis] > device_.max_work_item_sizes[axis]) {
      fail_exceeding_device(
          Fault::input, {},
          fmt::format("the local size {} in dimension {} is over the limit of {} on {}", size.local[axis],
                      axis, device_.max_work_item_sizes[axis], device_.name));
    }
  }
  check_group_items(device_.max_work_group_size, "the");
  size_t needed = kernel_->own_local_memory();
  for (const Launch::Argument& argument : launch_.arguments) {
    if (const auto* local = std::get_if<Launch::Local>(&argument)) needed += local->bytes;
  }
  const bool is_cuda = signature_.language == SourceLanguage::cuda && device_.cuda;
  if (const size_t limit = is_cuda ? device_.cuda->max_shared_bytes : device_.local_memory; needed > limit) {
    fail_exceeding_device(Fault::input, {},
                          fmt::format("this launch needs {} bytes of {} memory, over the limit of {} on {}",
                                      needed, is_cuda ? "shared" : "local", limit, device_.name));
  }
  is_within_limits_ = true;
}

void KernelCall::check_overlaps() const {
  for (const Memory& second : memory_) {
    for (const Memory& first : std::span(memory_.data(), &second)) {
      if (first.storage != second.storage || (!first.writes && !second.writes)) continue;
      check_overlap(signature_.parameters[first.index], first.bytes, signature_.parameters[second.index],
                    second.bytes, first.name, second.where);
    }
  }
}

void KernelCall::submit(Queues& queues, std::string_view name, bool records_event) {
  for (const Memory& memory : memory_) {
    memory.storage->send();
    memory.storage->limit_parts();
  }
  Submission command{Submission::Sort::launch, name, 0, records_event};
  touches_.resize(memory_.size());
  Touch* touch = touches_.data();
  for (const Memory& memory : memory_) {
    Storage& storage = *memory.storage;
    const bool is_view = signature_.parameters[memory.index].image_kind == Parameter::ImageKind::of_buffer;
    if (is_view && memory.bytes.empty()) fail_input(memory.where, "an image cannot be empty");
    launch_.arguments[memory.index] =
        Launch::Memory(is_view ? &storage.image_view(memory.bytes) : storage.argument(memory.bytes).buffer);
    *touch++ = {&storage.history(), memory.bytes, memory.writes, memory.name};
    storage.note_device_use(memory.bytes, memory.writes);
    command.bytes += memory.bytes.size() * (memory.writes ? 2 : 1);
  }
  queues.submit(command, touches_, [&](Queue& queue, Token* done) {
    try {
      queue.launch(launch_, done);
    } catch (const Error& error) {
      // A driver may refuse a launch for an earlier kernel's fault, which a wait brings out.
      if (error.fault() == Fault::driver && error.diagnostic().cause == Cause::exceeds_device) queue.finish();
      // This limit is not tested beforehand: NVIDIA's OpenCL driver says 256 for kernels that it runs with
      // 1,024.
      check_group_items(kernel_->max_work_group_size(), "this kernel's");
      throw;
    }
  });
}

}  // namespace clpipe::core
