#pragma once

#include <cstddef>

#include "device/device.hpp"
#include "opencl/api.hpp"

namespace clpipe::core {

cl_device_id find_device(size_t index);
/// A device that is too old, is unavailable or fails a query gets a `problem`; nothing is thrown.
DeviceInfo describe_device(cl_device_id id, size_t index);
CompilerInfo describe_compiler(cl_device_id id, const DeviceInfo& info);

}  // namespace clpipe::core
