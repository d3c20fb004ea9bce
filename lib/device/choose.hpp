#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "device/device_info.hpp"

namespace clpipe::core {

/// The indices of the devices that `spec` means: an index, `gpu`, `cpu`, part of a name, `all`, or empty
/// for the first GPU, else the first device. Only `all` gives more than one. Where several devices are alike
/// and `spec` fits them all, `local_rank` picks among them in turn. A device that has a problem is never
/// chosen. No match is a run error that lists the devices.
std::vector<size_t> choose_devices(const std::vector<DeviceInfo>& devices, std::string_view spec,
                                   size_t local_rank = 0);

/// For a command that uses one device. `all` is an input error where there are several.
size_t choose_one_device(const std::vector<DeviceInfo>& devices, std::string_view spec);

}  // namespace clpipe::core
