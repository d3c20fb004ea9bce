#pragma once

#include <string>
#include <string_view>

#include "device/device.hpp"
#include "opencl/api.hpp"

namespace clpipe::core {

BuildOutcome build_opencl_program(const cl::Context& context, const cl::Device& device,
                                  const DeviceInfo& info, ProgramForm form, std::string_view bytes,
                                  const std::string& options);

}  // namespace clpipe::core
