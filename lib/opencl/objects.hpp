#pragma once

#include <array>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "device/device.hpp"
#include "opencl/api.hpp"

namespace clpipe::core {

struct ClBuffer final : Buffer {
  explicit ClBuffer(cl::Memory made) : memory(std::move(made)) {}
  ~ClBuffer() override {
    // A driver keeps a mapped buffer for ever.
    if (mapped == nullptr) return;
    mapped_by.enqueueUnmapMemObject(memory, mapped);
    mapped_by.flush();
  }

  cl::Memory memory;
  /// Set for a part: its buffer, and where in that it starts.
  cl::Memory whole;
  size_t start = 0;
  /// Set for an image, width first.
  std::optional<std::array<size_t, 3>> image_extents;
  /// Set for a shared buffer.
  std::span<std::byte> host;
  void* mapped = nullptr;
  cl::CommandQueue mapped_by;
};

inline cl_mem handle_of(Buffer& buffer) { return static_cast<ClBuffer&>(buffer).memory(); }

struct ClSampler final : Sampler {
  cl::Sampler sampler;
};

struct ClEvent final : Event {
  void wait() override { check_status(last.wait(), "clWaitForEvents"); }

  Times times() const override {
    // A driver may deliver a command's results a moment before it marks the event as complete.
    check_status(last.wait(), "clWaitForEvents");
    const auto stamp = [](const cl::Event& event, cl_profiling_info query) {
      cl_ulong nanoseconds = 0;
      check_status(event.getProfilingInfo(query, &nanoseconds), "clGetEventProfilingInfo");
      return nanoseconds;
    };
    return {stamp(first() != nullptr ? first : last, CL_PROFILING_COMMAND_START),
            stamp(last, CL_PROFILING_COMMAND_END)};
  }

  /// Set if the work took several commands.
  cl::Event first;
  cl::Event last;
};

class ClKernel final : public Kernel {
 public:
  ClKernel(cl::Kernel kernel, cl::Device device) : kernel_(std::move(kernel)), device_(std::move(device)) {}

  cl_kernel handle() const { return kernel_(); }

  /// Tells the driver of those that differ from the last launch's.
  void set_arguments(std::span<const Launch::Argument> arguments) {
    if (held_.size() < arguments.size()) held_.resize(arguments.size());
    for (size_t index = 0; index < arguments.size(); ++index) {
      if (held_[index] != arguments[index]) set(index, arguments[index]);
    }
  }

  size_t max_work_group_size() const override;
  size_t own_local_memory() const override;

 private:
  void set(size_t index, const Launch::Argument& argument);

  cl::Kernel kernel_;
  cl::Device device_;
  std::vector<Launch::Argument> held_;
  mutable std::optional<size_t> max_work_group_size_;
  mutable std::optional<size_t> own_local_memory_;
};

}  // namespace clpipe::core
