#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace clpipe::core {

/// Every device of every platform, those with a `problem` too, so that the others keep their indices. Having
/// none is a run error that says why, or what to install.
std::vector<DeviceInfo> list_opencl_devices();

/// A sentence for each installed driver that gives no device because something is wrong: its library cannot
/// be loaded, its platform answers with an error, or it is PoCL and cannot write its cache.
std::vector<std::string> opencl_driver_problems();

/// Whether large transfers go through pinned memory. That pays only on a GPU.
enum class Pinning : uint8_t { on_gpus, always };

std::unique_ptr<Device> open_opencl_device(size_t index, Pinning pinning = Pinning::on_gpus);

}  // namespace clpipe::core
