#pragma once

#include <cstdlib>
#include <memory>

#include "backends/backends.hpp"
#include "opencl/devices.hpp"

namespace clpipe::core {

/// The device that `CLPIPE_DEVICE` and `CLPIPE_BACKEND` name, or the default one.
inline std::unique_ptr<Device> open_test_device(Pinning pinning = Pinning::on_gpus) {
  const char* const spec = std::getenv("CLPIPE_DEVICE");
  const Placement placement = place_on_chosen_device(spec != nullptr ? spec : "", std::nullopt);
  const DeviceInfo& device = placement.device_for(placement.asked.value_or(Backend::opencl));
  return device.backend == Backend::cuda ? open_device(device) : open_opencl_device(device.index, pinning);
}

}  // namespace clpipe::core
