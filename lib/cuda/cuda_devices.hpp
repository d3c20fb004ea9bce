#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace clpipe::core {

using DeviceOpener = std::function<std::unique_ptr<Device>()>;

/// Why CUDA has no device, if it has none.
std::optional<std::string> cuda_absence();

/// Sets `cuda` in each of OpenCL's devices that CUDA has too, and appends the GPUs that only CUDA has.
void add_cuda_devices(std::vector<DeviceInfo>& devices);

/// `device` is as CUDA sees it. `open_opencl` opens the same GPU for OpenCL, whose compiler is needed for
/// OpenCL C that is not in the cache. It is empty for a GPU with no OpenCL driver.
std::unique_ptr<Device> open_cuda_device(const DeviceInfo& device, const DeviceOpener& open_opencl);

}  // namespace clpipe::core
