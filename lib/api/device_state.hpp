#pragma once

#include <array>
#include <clpipe/device.hpp>
#include <clpipe/error.hpp>
#include <memory>
#include <new>
#include <vector>

#include "api/errors.hpp"
#include "backends/placement.hpp"
#include "execute/runtime.hpp"
#include "memory/queues.hpp"

namespace clpipe::detail {

struct DeviceState {
  DeviceState(std::shared_ptr<core::Device> opened, bool use_disk_cache);

  std::shared_ptr<core::Device> device;
  core::Runtime runtime;
  /// For Kernel and Array.
  core::Queues queues;
};

/// With an empty `choice`, `CLPIPE_DEVICE` chooses.
core::Placement placement_for(std::string_view choice, std::optional<core::Backend> asked);
std::shared_ptr<DeviceState> open_state(const core::Placement& placement, core::Backend backend);

core::Scalar scalar_of(ScalarType type);

}  // namespace clpipe::detail
