#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "device/device.hpp"

namespace clpipe::core {

// The back ends that this build has. The rest of clpipe reaches a driver only through these functions.

/// The devices of every back end. Having none is a run error that says why.
std::vector<DeviceInfo> list_devices();

/// `device` is from `list_devices`, in this process or another.
std::unique_ptr<Device> open_device(const DeviceInfo& device);

/// Opens the one device that a `--device` value means.
std::unique_ptr<Device> open_chosen_device(std::string_view choice);

}  // namespace clpipe::core
