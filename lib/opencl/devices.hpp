#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "device/device.hpp"

namespace clpipe::core {

/// Every device of every platform. Having none is a run error that says what to install.
std::vector<DeviceInfo> list_opencl_devices();
std::unique_ptr<Device> open_opencl_device(size_t index);

}  // namespace clpipe::core
