#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/placement.hpp"
#include "device/device.hpp"

namespace clpipe::core {

// The back ends that this build has. The rest of clpipe reaches a driver only through these functions.

/// OpenCL's devices, and then the GPUs that only CUDA has. Having none is a run error that says why.
std::vector<DeviceInfo> list_devices();
/// Why no device has CUDA, as a clause; or nothing if the back end and its driver are there.
std::optional<std::string> why_no_cuda();

/// `device` is from `list_devices`, in this process or another, or is such a device as CUDA sees it.
std::unique_ptr<Device> open_device(const DeviceInfo& device);
/// Where the one device that a `--device` value means would run cases.
Placement place_on_chosen_device(std::string_view choice, std::optional<Backend> asked);

/// A sentence for each installed driver that gives no device because something is wrong with it.
std::vector<std::string> driver_problems();
/// Only those of the drivers whose library cannot be loaded. This starts no driver.
std::vector<std::string> driver_load_problems();
/// A fault of this machine that is known to make a driver abort, if there is one. This starts no driver.
std::optional<std::string> driver_abort_cause();

}  // namespace clpipe::core
