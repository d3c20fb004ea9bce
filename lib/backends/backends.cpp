#include "backends/backends.hpp"

#include <memory>
#include <string_view>
#include <vector>

#include "device/choose.hpp"
#include "opencl/devices.hpp"

namespace clpipe::core {

std::vector<DeviceInfo> list_devices() { return list_opencl_devices(); }

std::unique_ptr<Device> open_device(const DeviceInfo& device) { return open_opencl_device(device.index); }

std::unique_ptr<Device> open_chosen_device(std::string_view choice) {
  const std::vector<DeviceInfo> devices = list_devices();
  return open_device(devices.at(choose_one_device(devices, choice)));
}

}  // namespace clpipe::core
