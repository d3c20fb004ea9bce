#pragma once

#include <array>
#include <clpipe/device.hpp>
#include <clpipe/error.hpp>
#include <memory>
#include <new>
#include <vector>

#include "api/errors.hpp"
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

core::Scalar scalar_of(ScalarType type);

}  // namespace clpipe::detail
