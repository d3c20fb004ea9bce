#pragma once

#include <memory>
#include <vector>

#include "api/device_state.hpp"
#include "memory/storage.hpp"

namespace clpipe::detail {

struct ArrayState {
  ArrayState(std::shared_ptr<DeviceState> home, core::Scalar scalar, size_t count);

  /// Brings the device's copy up to date. Without `keep`, what only the host has may become poison.
  void send(bool keep);

  std::shared_ptr<DeviceState> device;
  core::Storage storage;
  std::vector<std::byte> poison;
  /// Nothing has looked at it, so it has yet to be given its poison.
  bool is_blank = true;
  bool host_is_newer = false;
};

}  // namespace clpipe::detail
