#include "backends/backends.hpp"

#include "base/diagnostic.hpp"
#include "cuda/cuda_devices.hpp"
#include "device/choose.hpp"
#include "opencl/devices.hpp"
#include "opencl/driver_checks.hpp"

namespace clpipe::core {

#ifndef CLPIPE_HAS_CUDA
std::optional<std::string> cuda_absence() {
  return "this clpipe was built without the CUDA toolkit's headers";
}

void add_cuda_devices(std::vector<DeviceInfo>& /*devices*/) {}

std::unique_ptr<Device> open_cuda_device(const DeviceInfo& /*device*/, const DeviceOpener& /*open_opencl*/) {
  fail_run({}, *cuda_absence());
}
#endif

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices;
  try {
    devices = list_opencl_devices();
  } catch (const Error&) {
    add_cuda_devices(devices);
    if (devices.empty()) throw;
    return devices;
  }
  add_cuda_devices(devices);
  return devices;
}

std::optional<std::string> why_no_cuda() { return cuda_absence(); }

std::unique_ptr<Device> open_device(const DeviceInfo& device) {
  const DeviceOpener open_opencl = [index = device.index] { return open_opencl_device(index); };
  if (device.backend == Backend::opencl) return open_opencl();
  return open_cuda_device(device, device.cuda->has_opencl ? open_opencl : nullptr);
}

Placement place_on_chosen_device(std::string_view choice, std::optional<Backend> asked) {
  const std::vector<DeviceInfo> devices = list_devices();
  return {devices, choose_one_device(devices, choice), {choice, 0, asked, why_no_cuda()}};
}

std::vector<std::string> driver_problems() { return opencl_driver_problems(); }

std::vector<std::string> driver_load_problems() { return unloadable_drivers(); }

// PoCL compiles again at a launch, and aborts if it cannot store the result.
std::optional<std::string> driver_abort_cause() { return pocl_cache_problem(); }

}  // namespace clpipe::core
