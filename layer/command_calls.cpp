// The calls that enqueue commands. Each says what its command does, and hands it to the Sequencer.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>

#include "layer.hpp"

namespace clpipe::core {
namespace {

using Sizes = const size_t*;
using Waits = const cl_event*;

/// `describe` gives the effect, and `enqueue` makes the driver's call.
cl_int submit(const EnqueueCall& call, FunctionRef<CommandEffect()> describe, Sequencer::Enqueue enqueue) {
  Sequencer::Lock lock(capture_layer->mutex);
  CommandEffect effect = describe();
  const cl_int status = capture_layer->sequencer.submit(lock, call, effect, enqueue);
  if (auto* launch = std::get_if<CommandEffect::Launch>(&effect.action);
      launch != nullptr && lock.owns_lock()) {
    launch->memory.clear();
    capture_layer->spare_launch = std::move(*launch);
  }
  return status;
}

/// `box` is a member of TrackedMemory, and `given` its arguments.
MemoryPart part_of(cl_mem handle, auto box, auto... given) {
  const auto known = capture_layer->memory.find(handle);
  if (known == capture_layer->memory.end()) return {};
  const TrackedMemory& memory = *known->second;
  if (!memory.parent) return {known->second, (memory.*box)(given...)};
  return {memory.parent, memory.obstacle.empty() ? (memory.*box)(given...) : memory.parent->whole()};
}

MemoryPart span_of(cl_mem buffer, size_t start, size_t size) {
  return part_of(buffer, &TrackedMemory::span, start, size);
}

MemoryPart rectangle_of(cl_mem buffer, Sizes origin, Sizes region, size_t row_pitch, size_t slice_pitch) {
  return part_of(buffer, &TrackedMemory::rectangle, origin, region, row_pitch, slice_pitch);
}

MemoryPart pixels_of(cl_mem image, Sizes origin, Sizes region) {
  return part_of(image, &TrackedMemory::pixels, origin, region);
}

CommandEffect reads(MemoryPart from) { return {CommandEffect::Read{std::move(from)}}; }
CommandEffect writes(MemoryPart to) { return {CommandEffect::Write{std::move(to)}}; }

/// A pipeline's images have their channels in another order than some of the program's. A copy between such
/// an image and a buffer is recorded as the data that it wrote.
CommandEffect copies(MemoryPart from, MemoryPart to) {
  const auto order = [](const MemoryPart& part) {
    const cl_channel_order own = part.root ? part.root->channel_order : 0;
    return own == CL_BGRA || own == CL_ARGB ? own : 0;
  };
  if (order(from) != order(to) || from.box.size() != to.box.size()) return writes(std::move(to));
  return {CommandEffect::Copy{std::move(from), std::move(to)}};
}

CommandEffect launches(cl_kernel handle, cl_uint rank, std::array<Sizes, 3> sizes) {
  // A handler that is added after the driver has started runs before the driver's own.
  [[maybe_unused]] static const int finishes_at_exit = std::atexit([] {
    const Sequencer::Lock lock(capture_layer->mutex);
    capture_layer->recorder.finish();
  });
  const auto known = capture_layer->kernels.find(handle);
  if (known == capture_layer->kernels.end())
    return {CommandEffect::Gap{"the launches of a kernel that an extension or a parent process made"}};
  TrackedKernel& kernel = known->second;
  if (!kernel.program)
    kernel.program =
        capture_layer->programs[ask_driver<cl_program>(opencl.clGetKernelInfo, handle, CL_KERNEL_PROGRAM)];
  std::string obstacle = !kernel.program ? "a program that an extension made" : kernel.program->obstacle;
  if (!kernel.obstacle.empty()) obstacle = kernel.obstacle;

  CommandEffect::Launch launch = std::move(capture_layer->spare_launch);
  launch.program = kernel.program;
  launch.name = kernel.name;
  launch.record.rank = std::min(rank, 3U);
  launch.record.sizes = {};
  for (size_t k = 0; k < sizes.size(); ++k) {
    if (sizes[k] != nullptr) std::copy_n(sizes[k], launch.record.rank, launch.record.sizes[k].begin());
  }
  launch.record.arguments.clear();
  for (const TrackedKernel::Argument& argument : kernel.arguments) {
    if (!argument.obstacle.empty()) obstacle = argument.obstacle;
    RecordedArgument& record = launch.record.arguments.emplace_back(argument.record);
    if (!std::holds_alternative<RecordedArgument::Memory>(record.meaning)) continue;
    if (std::shared_ptr<TrackedMemory> root = argument.memory.lock()) {
      launch.memory.push_back(std::move(root));
    } else {
      // A kernel may still be given a buffer that has been released, if it does not use it.
      record.meaning = RecordedArgument::Size{sizeof(cl_mem)};
      record.bytes.clear();
    }
  }
  return {std::move(launch), std::move(obstacle)};
}

CommandEffect may_change_anything(std::string what) {
  CommandEffect::Gap gap{std::move(what)};
  for (const auto& [handle, memory] : capture_layer->memory)
    gap.memory.push_back(memory->parent ? memory->parent : memory);
  return {std::move(gap)};
}

/// Stands for a call whose first argument is a queue and whose last three are a wait list and an event.
/// `describe` gets those in between. `flag` is the place among them of the one that says whether to block.
template <auto call, size_t flag, size_t... place>
cl_int submit_call(auto describe, auto all, std::index_sequence<place...> /*places*/) {
  constexpr size_t end = sizeof...(place) + 1;
  EnqueueCall given{std::get<0>(all), CL_FALSE, std::get<end>(all), std::get<end + 1>(all),
                    std::get<end + 2>(all)};
  if constexpr (flag < end) given.blocking = std::get<flag + 1>(all);
  return submit(
      given, [&] { return describe(std::get<place + 1>(all)...); },
      [&]([[maybe_unused]] cl_bool blocking, auto... events) {
        if constexpr (flag < end) std::get<flag + 1>(all) = blocking;
        return (opencl.*call)(given.queue, std::get<place + 1>(all)..., events...);
      });
}

template <auto call, size_t flag = SIZE_MAX, class Describe>
void hook(cl_icd_dispatch& calls, Describe /*describe*/) {
  calls.*call = [](auto... all) {
    return submit_call<call, flag>(Describe(), std::tuple(all...),
                                   std::make_index_sequence<sizeof...(all) - 4>());
  };
}

void hook_transfers(cl_icd_dispatch& calls) {
  using Calls = cl_icd_dispatch;
  hook<&Calls::clEnqueueReadBuffer, 1>(calls, [](cl_mem buffer, cl_bool, size_t start, size_t size, void*) {
    return reads(span_of(buffer, start, size));
  });
  hook<&Calls::clEnqueueWriteBuffer, 1>(calls,
                                        [](cl_mem buffer, cl_bool, size_t start, size_t size, const void*) {
                                          return writes(span_of(buffer, start, size));
                                        });
  hook<&Calls::clEnqueueReadBufferRect, 1>(
      calls, [](cl_mem buffer, cl_bool, Sizes origin, Sizes, Sizes region, size_t row, size_t slice,
                auto...) { return reads(rectangle_of(buffer, origin, region, row, slice)); });
  hook<&Calls::clEnqueueWriteBufferRect, 1>(
      calls, [](cl_mem buffer, cl_bool, Sizes origin, Sizes, Sizes region, size_t row, size_t slice,
                auto...) { return writes(rectangle_of(buffer, origin, region, row, slice)); });
  hook<&Calls::clEnqueueReadImage, 1>(calls, [](cl_mem image, cl_bool, Sizes origin, Sizes region, auto...) {
    return reads(pixels_of(image, origin, region));
  });
  hook<&Calls::clEnqueueWriteImage, 1>(calls, [](cl_mem image, cl_bool, Sizes origin, Sizes region, auto...) {
    return writes(pixels_of(image, origin, region));
  });
}

void hook_fills_and_copies(cl_icd_dispatch& calls) {
  using Calls = cl_icd_dispatch;
  hook<&Calls::clEnqueueFillBuffer>(
      calls, [](cl_mem buffer, const void* pattern, size_t length, size_t start, size_t size) {
        constexpr size_t longest_pattern = 128;
        if (pattern == nullptr || length > longest_pattern) return CommandEffect();
        return CommandEffect{
            CommandEffect::Write{span_of(buffer, start, size), {static_cast<const char*>(pattern), length}}};
      });
  hook<&Calls::clEnqueueFillImage>(calls, [](cl_mem image, const void*, Sizes origin, Sizes region) {
    return writes(pixels_of(image, origin, region));
  });
  hook<&Calls::clEnqueueCopyBuffer>(calls,
                                    [](cl_mem from, cl_mem to, size_t source, size_t target, size_t size) {
                                      return copies(span_of(from, source, size), span_of(to, target, size));
                                    });
  hook<&Calls::clEnqueueCopyBufferRect>(
      calls, [](cl_mem from, cl_mem to, Sizes source, Sizes target, Sizes region, size_t source_row,
                size_t source_slice, size_t target_row, size_t target_slice) {
        return copies(rectangle_of(from, source, region, source_row, source_slice),
                      rectangle_of(to, target, region, target_row, target_slice));
      });
  hook<&Calls::clEnqueueCopyImage>(
      calls, [](cl_mem from, cl_mem to, Sizes source, Sizes target, Sizes region) {
        return copies(pixels_of(from, source, region), pixels_of(to, target, region));
      });
  hook<&Calls::clEnqueueCopyImageToBuffer>(
      calls, [](cl_mem from, cl_mem to, Sizes origin, Sizes region, size_t start) {
        const MemoryPart pixels = pixels_of(from, origin, region);
        return copies(
            pixels, pixels.root ? span_of(to, start, pixels.box.size()) : part_of(to, &TrackedMemory::whole));
      });
  hook<&Calls::clEnqueueCopyBufferToImage>(
      calls, [](cl_mem from, cl_mem to, size_t start, Sizes origin, Sizes region) {
        const MemoryPart pixels = pixels_of(to, origin, region);
        return copies(span_of(from, start, pixels.box.size()), pixels);
      });
}

/// Mapping counts as a read if the flags allow one, and unmapping as a write.
void* submit_map(const EnqueueCall& call, cl_mem handle, cl_map_flags flags,
                 FunctionRef<MemoryPart()> find_part, cl_int* status_out,
                 FunctionRef<void*(cl_bool, cl_uint, Waits, cl_event*, cl_int*)> map) {
  void* pointer = nullptr;
  MemoryPart part;
  const cl_int status = submit(
      call,
      [&] {
        part = find_part();
        return (flags & CL_MAP_WRITE_INVALIDATE_REGION) == 0 ? reads(part) : CommandEffect();
      },
      [&](auto... given) {
        cl_int own = CL_SUCCESS;
        pointer = map(given..., &own);
        return own;
      });
  if (status_out != nullptr) *status_out = status;
  const Sequencer::Lock lock(capture_layer->mutex);
  if (status == CL_SUCCESS && part.root && flags != CL_MAP_READ) {
    capture_layer->memory.at(handle)->write_maps.emplace(pointer, part.box);
    ++part.root->open_write_maps;
  }
  return pointer;
}

CommandEffect unmaps(cl_mem handle, void* pointer) {
  const MemoryPart all = part_of(handle, &TrackedMemory::whole);
  if (!all.root) return {};
  const auto mapping = capture_layer->memory[handle]->write_maps.extract(pointer);
  if (!mapping) return {};
  --all.root->open_write_maps;
  return writes({all.root, mapping.mapped()});
}

void hook_maps(cl_icd_dispatch& calls) {
  calls.clEnqueueMapBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                                size_t start, size_t size, cl_uint count, Waits waits, cl_event* event,
                                cl_int* status) {
    return submit_map(
        {queue, blocking, count, waits, event}, buffer, flags, [&] { return span_of(buffer, start, size); },
        status,
        [&](cl_bool blocks, auto... rest) {
          return opencl.clEnqueueMapBuffer(queue, buffer, blocks, flags, start, size, rest...);
        });
  };
  calls.clEnqueueMapImage = [](cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                               Sizes origin, Sizes region, size_t* row, size_t* slice, cl_uint count,
                               Waits waits, cl_event* event, cl_int* status) {
    return submit_map(
        {queue, blocking, count, waits, event}, image, flags,
        [&] { return pixels_of(image, origin, region); }, status,
        [&](cl_bool blocks, auto... rest) {
          return opencl.clEnqueueMapImage(queue, image, blocks, flags, origin, region, row, slice, rest...);
        });
  };
  hook<&cl_icd_dispatch::clEnqueueUnmapMemObject>(
      calls, [](cl_mem handle, void* pointer) { return unmaps(handle, pointer); });
}

void hook_launches(cl_icd_dispatch& calls) {
  using Calls = cl_icd_dispatch;
  hook<&Calls::clEnqueueNDRangeKernel>(
      calls, [](cl_kernel kernel, cl_uint rank, Sizes offset, Sizes global, Sizes local) {
        return launches(kernel, rank, {global, local, offset});
      });
  hook<&Calls::clEnqueueTask>(calls, [](cl_kernel kernel) {
    const size_t one = 1;
    return launches(kernel, 1, {&one, &one, nullptr});
  });
  hook<&Calls::clEnqueueNativeKernel>(
      calls, [](auto...) { return may_change_anything("a native kernel (clEnqueueNativeKernel)"); });
}

template <auto call, EnqueueCall::Order order>
cl_int submit_marker(cl_command_queue queue, cl_uint count, Waits waits, cl_event* event) {
  return submit(
      {queue, CL_FALSE, count, waits, event, order}, [] { return CommandEffect(); },
      [&](cl_bool /*blocking*/, auto... events) { return (opencl.*call)(queue, events...); });
}

/// These commands change nothing that is recorded, but others may wait for them.
void hook_ordering(cl_icd_dispatch& calls) {
  using Calls = cl_icd_dispatch;
  using enum EnqueueCall::Order;
  static constexpr auto mark = submit_marker<&Calls::clEnqueueMarkerWithWaitList, marker>;
  static constexpr auto bar = submit_marker<&Calls::clEnqueueBarrierWithWaitList, barrier>;
  calls.clEnqueueMarkerWithWaitList = mark;
  calls.clEnqueueBarrierWithWaitList = bar;
  calls.clEnqueueMarker = [](cl_command_queue queue, cl_event* event) {
    return mark(queue, 0, nullptr, event);
  };
  calls.clEnqueueBarrier = [](cl_command_queue queue) { return bar(queue, 0, nullptr, nullptr); };
  calls.clEnqueueWaitForEvents = [](auto... given) { return bar(given..., nullptr); };
  const auto nothing = [](auto...) { return CommandEffect(); };
  hook<&Calls::clEnqueueMigrateMemObjects>(calls, nothing);
  hook<&Calls::clEnqueueAcquireGLObjects>(calls, nothing);
  hook<&Calls::clEnqueueReleaseGLObjects>(calls, nothing);
  hook<&Calls::clEnqueueSVMFree>(calls, nothing);
  hook<&Calls::clEnqueueSVMMemFill>(calls, nothing);
  hook<&Calls::clEnqueueSVMUnmap>(calls, nothing);
  hook<&Calls::clEnqueueSVMMigrateMem>(calls, nothing);
  hook<&Calls::clEnqueueSVMMemcpy, 0>(calls, nothing);
  hook<&Calls::clEnqueueSVMMap, 0>(calls, nothing);
}

}  // namespace

void hook_commands(cl_icd_dispatch& calls) {
  hook_transfers(calls);
  hook_fills_and_copies(calls);
  hook_maps(calls);
  hook_launches(calls);
  hook_ordering(calls);
}

void* hook_command_extension(std::string_view name, void* address) {
  using Enqueue = cl_int (*)(cl_uint, cl_command_queue*, void*, cl_uint, Waits, cl_event*);
  static Enqueue drivers_own = nullptr;
  if (name != "clEnqueueCommandBufferKHR") return address;
  drivers_own = reinterpret_cast<Enqueue>(address);
  const Enqueue enqueue = [](auto... given) {
    const Sequencer::Lock lock(capture_layer->mutex);
    CommandEffect effect = may_change_anything("a command buffer (clEnqueueCommandBufferKHR)");
    capture_layer->recorder.before(effect, nullptr);
    return drivers_own(given...);
  };
  return reinterpret_cast<void*>(enqueue);
}

}  // namespace clpipe::core
