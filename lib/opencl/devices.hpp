#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "device/device.hpp"

namespace clpipe::core {

/// Every device of every platform. Having none is a run error that says what to install.
std::vector<DeviceInfo> list_opencl_devices();

/// Whether large transfers go through pinned memory. That pays only on a GPU.
enum class Pinning : uint8_t { on_gpus, always };

std::unique_ptr<Device> open_opencl_device(size_t index, Pinning pinning = Pinning::on_gpus);

}  // namespace clpipe::core
