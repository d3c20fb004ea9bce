#include <fmt/core.h>

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>

#include "base/diagnostic.hpp"
#include "base/log.hpp"
#include "cuda/cuda_devices.hpp"
#include "cuda/cuda_memory.hpp"
#include "cuda/cuda_program.hpp"
#include "cuda/cuda_queue.hpp"
#include "cuda/self_test.hpp"

namespace clpipe::core {
namespace {

class CudaDevice final : public Device {
 public:
  CudaDevice(DeviceInfo info, DeviceOpener open_opencl)
      : info_(std::move(info)),
        // Only a driver that has passed the self-test puts programs in the cache, so one from there needs no
        // test.
        compiler_{fmt::format("OpenCL C through CUDA\n{}\n{}\n{}", info_.name, info_.version, info_.driver)},
        open_opencl_(std::move(open_opencl)),
        context_(static_cast<int>(info_.cuda->ordinal)) {
    log_detail("opened device {} for CUDA: {} (driver {})", info_.index, info_.name, info_.driver);
  }

  const DeviceInfo& info() const override { return info_; }
  const CompilerInfo& compiler() const override { return compiler_; }

  std::unique_ptr<Queue> make_queue(bool timed) override { return make_cuda_queue(resources_, timed); }
  std::unique_ptr<Buffer> make_buffer(size_t bytes) override {
    return std::make_unique<CudaBuffer>(context_, bytes);
  }
  std::unique_ptr<Buffer> make_part(Buffer& whole, Range bytes) override {
    return std::make_unique<CudaBuffer>(static_cast<CudaBuffer&>(whole), bytes);
  }

  std::unique_ptr<Buffer> make_buffer_from(std::span<const std::byte> contents) override {
    auto buffer = std::make_unique<CudaBuffer>(context_, contents.size());
    const CudaContext::Current current(context_);
    CLPIPE_CUDA(cuMemcpyHtoD, buffer->address, contents.data(), contents.size());
    CLPIPE_CUDA(cuStreamSynchronize, nullptr);
    return buffer;
  }

  std::unique_ptr<Buffer> make_shared_buffer(std::shared_ptr<std::byte> /*memory*/,
                                             size_t /*bytes*/) override {
    throw std::logic_error("a CUDA device has no shared buffers");
  }
  std::unique_ptr<Buffer> make_image(const ImageFormat& /*format*/) override {
    fail_unsupported({}, "images cannot be used on CUDA");
  }
  std::unique_ptr<Sampler> make_sampler(const SamplerMode& /*mode*/) override {
    fail_unsupported({}, "samplers cannot be used on CUDA");
  }

  BuildOutcome build(ProgramForm form, std::string_view bytes, const std::string& options) override {
    if (form == ProgramForm::cubin) return load_cubin(context_, info_, bytes);
    if (form == ProgramForm::binary) return {load_opencl_ptx(context_, info_, std::string(bytes), nullptr)};
    BuildOutcome outcome = opencl().build(form, bytes, options);
    if (!outcome.program) return outcome;
    std::string ptx = outcome.program->binary();
    outcome.program = load_opencl_ptx(context_, info_, std::move(ptx), std::move(outcome.program));
    return outcome;
  }

 private:
  Device& opencl() {
    if (!open_opencl_)
      fail_unsupported(
          {},
          fmt::format("OpenCL C needs NVIDIA's OpenCL driver to compile it, and '{}' has none", info_.name));
    if (!opencl_) opencl_ = open_opencl_();
    if (!is_proven_) is_proven_ = passes_self_test(context_, info_, *opencl_);
    if (!*is_proven_)
      fail_unsupported(
          {}, fmt::format("OpenCL C cannot run on CUDA with driver {}, which fails clpipe's self-test",
                          info_.driver));
    return *opencl_;
  }

  DeviceInfo info_;
  CompilerInfo compiler_;
  DeviceOpener open_opencl_;
  std::unique_ptr<Device> opencl_;
  std::optional<bool> is_proven_;
  CudaContext context_;
  CudaQueueResources resources_{context_};
  /// The driver cuts small buffers from larger blocks, and gives a block back as soon as it is empty. This
  /// one keeps the first block, so that each small case need not get it again.
  CudaBuffer placeholder_{context_, 1};
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(const DeviceInfo& device, const DeviceOpener& open_opencl) {
  if (const std::optional<std::string> absence = cuda_absence()) fail_run({}, *absence);
  return std::make_unique<CudaDevice>(device, open_opencl);
}

}  // namespace clpipe::core
