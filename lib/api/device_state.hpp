#pragma once

#include <array>
#include <clpipe/device.hpp>
#include <clpipe/error.hpp>
#include <memory>
#include <new>
#include <vector>

#include "execute/runtime.hpp"
#include "memory/queues.hpp"
#include "result/result.hpp"

namespace clpipe::detail {

struct DeviceState {
  DeviceState(std::shared_ptr<core::Device> opened, bool use_disk_cache);

  std::shared_ptr<core::Device> device;
  core::Runtime runtime;
  /// For Kernel and Array.
  core::Queues queues;
};

core::Scalar scalar_of(ScalarType type);

Diagnostic publish(const core::Message& message);
[[noreturn]] void throw_error(core::Fault fault, const std::vector<core::Message>& messages);

/// Runs `action`, and throws a public Error for an internal one.
template <class Action>
decltype(auto) guarded(Action&& action) {
  try {
    return action();
  } catch (const core::Error& error) {
    throw_error(error.fault(), {core::Message::from(error.diagnostic())});
  } catch (const std::bad_alloc&) {
    throw_error(core::Fault::run, {core::Message::from({.message = "out of memory on the host"})});
  }
}

}  // namespace clpipe::detail
