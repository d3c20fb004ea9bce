#include "backends/backends.hpp"

#include <memory>
#include <string_view>
#include <vector>

#include "device/choose.hpp"
#include "opencl/devices.hpp"
#include "opencl/driver_checks.hpp"

namespace clpipe::core {

std::vector<DeviceInfo> list_devices() { return list_opencl_devices(); }

std::unique_ptr<Device> open_device(const DeviceInfo& device) { return open_opencl_device(device.index); }

std::unique_ptr<Device> open_chosen_device(std::string_view choice) {
  const std::vector<DeviceInfo> devices = list_devices();
  return open_device(devices.at(choose_one_device(devices, choice)));
}

std::vector<std::string> driver_problems() { return opencl_driver_problems(); }

std::vector<std::string> driver_load_problems() { return unloadable_drivers(); }

// PoCL compiles again at a launch, and aborts if it cannot store the result.
std::optional<std::string> driver_abort_cause() { return pocl_cache_problem(); }

}  // namespace clpipe::core
