#include "cuda/driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "base/diagnostic.hpp"

namespace clpipe::core {
namespace {

void* driver_library() {
  static void* const handle = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  return handle;
}

std::optional<std::string> start_driver() {
  constexpr int oldest_version = 12000;
  if (driver_library() == nullptr) return "there is no NVIDIA driver: libcuda.so.1 cannot be loaded";
  int version = 0;
  CLPIPE_CUDA_TRY(cuDriverGetVersion, &version);
  const CUresult status = CLPIPE_CUDA_TRY(cuInit, 0);
  if (status == CUDA_ERROR_NO_DEVICE) return "NVIDIA's driver finds no GPU";
  if (status != CUDA_SUCCESS) return "NVIDIA's driver does not start: " + cuda_status_name(status);
  if (version < oldest_version) return "NVIDIA's driver is older than CUDA 12";
  return std::nullopt;
}

std::vector<std::string> likely_cuda_causes(CUresult status) {
  switch (status) {
    case CUDA_ERROR_OUT_OF_MEMORY: return {"the device is out of memory"};
    case CUDA_ERROR_ASSERT: return {"an assert in a kernel failed"};
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      return {"a block needs more registers than there are; try a smaller `local`"};
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_LAUNCH_FAILED:
      return {
          "an earlier kernel may have reached outside its memory; --sanitize runs one step at a time, and "
          "compute-sanitizer names the line"};
    default: return {};
  }
}

}  // namespace

const std::optional<std::string>& cuda_driver_absence() {
  static const std::optional<std::string> absence = start_driver();
  return absence;
}

void* cuda_driver_function(const char* name) {
  void* const address = dlsym(driver_library(), name);
  if (address == nullptr) fail_run({}, fmt::format("NVIDIA's driver is too old: it has no {}", name));
  return address;
}

std::string cuda_status_name(CUresult status) {
  const char* name = nullptr;
  CLPIPE_CUDA_TRY(cuGetErrorName, status, &name);
  return fmt::format("{} ({})", name != nullptr ? name : "a code of the driver's own",
                     static_cast<int>(status));
}

void fail_cuda_call(CUresult status, const char* call) {
  // After these the call has done nothing. A kernel's fault spoils the context for good.
  const bool is_unharmed = status == CUDA_ERROR_OUT_OF_MEMORY || status == CUDA_ERROR_INVALID_VALUE ||
                           status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  throw Error(is_unharmed ? Fault::run : Fault::driver,
              {.message = fmt::format("{} failed with {}", call, cuda_status_name(status)),
               .notes = likely_cuda_causes(status),
               .cause = status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ? Cause::exceeds_device : Cause::other});
}

}  // namespace clpipe::core
