#pragma once

#include <cstddef>

#include "device/device.hpp"

namespace clpipe::core {

/// Throws if the device would refuse the work-group or the local memory, naming the limit and the value.
void check_launch_limits(const LaunchSize& size, size_t local_bytes, const Kernel& kernel,
                         const DeviceInfo& device);

/// If the device refuses the launch, names the kernel's own limit where that is the cause. That limit is not
/// tested beforehand: NVIDIA's driver says 256 for kernels that it runs with 1,024.
void launch_or_explain(Queue& queue, Kernel& kernel, const LaunchSize& size, Token* done,
                       const DeviceInfo& device);

}  // namespace clpipe::core
