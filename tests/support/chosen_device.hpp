#pragma once

#include <cstdlib>
#include <memory>

#include "device/choose.hpp"
#include "opencl/devices.hpp"

namespace clpipe::core {

/// The device that `CLPIPE_DEVICE` names, or the default one.
inline std::unique_ptr<Device> open_chosen_device(Pinning pinning = Pinning::on_gpus) {
  const char* const spec = std::getenv("CLPIPE_DEVICE");
  return open_opencl_device(choose_devices(list_opencl_devices(), spec != nullptr ? spec : "").front(),
                            pinning);
}

}  // namespace clpipe::core
