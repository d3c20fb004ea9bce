#include <fmt/core.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/log.hpp"
#include "opencl/devices.hpp"
#include "opencl/discovery.hpp"
#include "opencl/driver_checks.hpp"
#include "opencl/images.hpp"
#include "opencl/program.hpp"
#include "opencl/queue.hpp"

namespace clpipe::core {
namespace {

cl::Context make_context(const cl::Device& device) {
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM,
      reinterpret_cast<cl_context_properties>(device_value<cl_platform_id>(device(), CL_DEVICE_PLATFORM)), 0};
  cl_int status = CL_SUCCESS;
  cl::Context context(device, properties, nullptr, nullptr, &status);
  check_status(status, "clCreateContext");
  return context;
}

class ClDevice final : public Device {
 public:
  ClDevice(cl_device_id id, DeviceInfo info, Pinning pinning)
      : device_(id, true),
        info_(std::move(info)),
        compiler_(describe_compiler(id, info_)),
        context_(make_context(device_)) {
    if (info_.is_gpu || pinning == Pinning::always) pinned_ = std::make_unique<PinnedPool>(context_);
    log_detail("opened device {}: {} ({}, driver {})", info_.index, info_.name, info_.platform, info_.driver);
  }

  const DeviceInfo& info() const override { return info_; }
  const CompilerInfo& compiler() const override { return compiler_; }

  std::unique_ptr<Queue> make_queue(bool timed) override {
    return make_opencl_queue(context_, device_, timed, pinned_.get());
  }

  std::unique_ptr<Buffer> make_buffer(size_t bytes) override { return allocate(0, bytes, nullptr); }

  std::unique_ptr<Buffer> make_buffer_from(std::span<const std::byte> contents) override {
    return allocate(CL_MEM_COPY_HOST_PTR, contents.size(), const_cast<std::byte*>(contents.data()));
  }

  std::unique_ptr<Buffer> make_shared_buffer(std::shared_ptr<std::byte> memory, size_t bytes) override {
    using Owner = std::shared_ptr<std::byte>;
    auto buffer = allocate(CL_MEM_USE_HOST_PTR, bytes, memory.get());
    buffer->host = {memory.get(), bytes};
    auto owner = std::make_unique<Owner>(std::move(memory));
    const auto let_go = [](cl_mem, void* kept) { delete static_cast<Owner*>(kept); };
    check_status(buffer->memory.setDestructorCallback(let_go, owner.get()),
                 "clSetMemObjectDestructorCallback");
    std::ignore = owner.release();
    return buffer;
  }

  std::unique_ptr<Buffer> make_part(Buffer& whole, Range bytes) override {
    const cl_buffer_region region{bytes.begin, bytes.size()};
    cl_int status = CL_SUCCESS;
    cl::Memory part(clCreateSubBuffer(handle_of(whole), CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                      &region, &status),
                    false);
    check_status(status, "clCreateSubBuffer");
    auto made = std::make_unique<ClBuffer>(std::move(part));
    made->whole = static_cast<ClBuffer&>(whole).memory;
    made->start = bytes.begin;
    return made;
  }

  std::unique_ptr<Buffer> make_image(const ImageFormat& format) override {
    require_images();
    return make_opencl_image(context_, device_, format);
  }

  std::unique_ptr<Sampler> make_sampler(const SamplerMode& mode) override {
    require_images();
    return make_opencl_sampler(context_, mode);
  }

  BuildOutcome build(ProgramForm form, std::string_view bytes, const std::string& options) override {
    // PoCL ends the process if its cache fills up during a compile, so this cannot wait for a failure.
    if (form != ProgramForm::binary && info_.platform == pocl_platform) {
      if (const std::optional<std::string> problem = pocl_cache_problem()) fail_run({}, *problem);
    }
    return build_opencl_program(context_, device_, info_, form, bytes, options);
  }

 private:
  std::unique_ptr<ClBuffer> allocate(cl_mem_flags flags, size_t bytes, void* host) {
    cl_int status = CL_SUCCESS;
    cl::Buffer buffer(context_, CL_MEM_READ_WRITE | flags, bytes, host, &status);
    check_status(status, "clCreateBuffer");
    return std::make_unique<ClBuffer>(std::move(buffer));
  }

  void require_images() const {
    if (!info_.images) fail_run({}, "this device has no images; `requires: [device.images]` skips the case");
  }

  cl::Device device_;
  DeviceInfo info_;
  CompilerInfo compiler_;
  cl::Context context_;
  std::unique_ptr<PinnedPool> pinned_;
};

}  // namespace

std::unique_ptr<Device> open_opencl_device(size_t index, Pinning pinning) {
  cl_device_id id = find_device(index);
  DeviceInfo info = describe_device(id, index);
  if (info.problem) fail_run({}, fmt::format("device '{}' cannot be used: {}", info.name, *info.problem));
  return std::make_unique<ClDevice>(id, std::move(info), pinning);
}

}  // namespace clpipe::core
