#include "suite/device_worker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backends/backends.hpp"
#include "execute/runtime.hpp"
#include "result/fields.hpp"

namespace clpipe::core {
namespace {

/// The devices, or else the message and the notes of the error that says why there are none.
struct DeviceGreeting {
  std::vector<DeviceInfo> devices;
  std::string message;
  std::vector<std::string> notes;
};

void fields(auto& visit, DeviceGreeting& greeting) {
  visit("devices", greeting.devices);
  visit("message", greeting.message);
  visit("notes", greeting.notes);
}

}  // namespace

WorkerDevices::WorkerDevices() {
  DeviceGreeting greeting;
  try {
    greeting.devices = devices_ = list_devices();
  } catch (const Error& error) {
    greeting = {{}, error.what(), error.diagnostic().notes};
  }
  ParentConnection::greet(pack(greeting));
}

WorkerDevices::~WorkerDevices() = default;

Runtime& WorkerDevices::runtime(const DeviceInfo& device, bool use_disk_cache) {
  if (runtime_ && device_->info().index == device.index) return *runtime_;
  if (device.index >= devices_.size() || devices_[device.index].name != device.name) {
    fail_run({}, fmt::format("the device '{}' was there when the run began, and has gone", device.name));
  }
  runtime_.reset();
  device_ = open_device(device);
  runtime_ = std::make_unique<Runtime>(*device_, use_disk_cache);
  return *runtime_;
}

std::vector<DeviceInfo> devices_of(ProcessPool& pool) {
  DeviceGreeting greeting;
  try {
    greeting = unpack<DeviceGreeting>(pool.greeting());
  } catch (Error& error) {
    if (std::string_view(error.what()).ends_with("while starting"))
      error.add_note("`clinfo` shows whether the OpenCL driver works");
    throw;
  }
  if (greeting.devices.empty()) fail_run({}, greeting.message, greeting.notes);
  if (std::ranges::any_of(greeting.devices, &DeviceInfo::is_gpu)) pool.detach_at_end();
  return greeting.devices;
}

}  // namespace clpipe::core
