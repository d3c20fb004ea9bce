#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "device/device_info.hpp"

namespace clpipe::core {

/// A paragraph a device. `chosen` is the index of the one that a run takes by default.
std::string devices_text(const std::vector<DeviceInfo>& devices, size_t chosen, bool with_extensions);
std::string devices_json(const std::vector<DeviceInfo>& devices, size_t chosen,
                         const std::optional<std::string>& cuda_problem);

}  // namespace clpipe::core
