#pragma once

#include "device/device_info.hpp"

namespace clpipe::core {

/// Whether the device claims OpenCL C 2's program-scope variables.
inline bool has_program_variables(const DeviceInfo& device) {
  return device.c_version == 200 || device.extensions.contains("__opencl_c_program_scope_global_variables");
}

}  // namespace clpipe::core
