#pragma once

#include <cstddef>

#include "device/device.hpp"
#include "opencl/api.hpp"

namespace clpipe::core {

cl::Device find_device(size_t index);
DeviceInfo describe_device(const cl::Device& device, size_t index);
CompilerInfo describe_compiler(const cl::Device& device, const DeviceInfo& info);

}  // namespace clpipe::core
