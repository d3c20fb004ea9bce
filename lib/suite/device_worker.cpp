#include "suite/device_worker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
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
  std::optional<std::string> why_no_cuda;
};

void fields(auto& visit, DeviceGreeting& greeting) {
  visit("devices", greeting.devices);
  visit("message", greeting.message);
  visit("notes", greeting.notes);
  visit("why_no_cuda", greeting.why_no_cuda);
}

}  // namespace

WorkerDevices::WorkerDevices() {
  DeviceGreeting greeting;
  try {
    greeting.devices = devices_ = list_devices();
    greeting.why_no_cuda = why_no_cuda();
  } catch (const Error& error) {
    greeting = {{}, error.what(), error.diagnostic().notes};
  }
  ParentConnection::greet(pack(greeting));
}

WorkerDevices::~WorkerDevices() = default;

Runtime& WorkerDevices::runtime(const DeviceInfo& device, bool use_disk_cache) {
  Opened& opened = opened_.at(static_cast<size_t>(device.backend));
  if (opened.runtime && opened.device->info().index == device.index) return *opened.runtime;
  if (device.index >= devices_.size() || devices_[device.index].name != device.name) {
    fail_run({}, fmt::format("the device '{}' was there when the run began, and has gone", device.name));
  }
  opened.runtime.reset();
  opened.device = open_device(device);
  opened.runtime = std::make_unique<Runtime>(*opened.device, use_disk_cache);
  return *opened.runtime;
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
  if (std::ranges::any_of(greeting.devices, &DeviceInfo::is_gpu))
    pool.set_ending(ProcessPool::Ending::detached);
  // NVIDIA's profiler and sanitizer set these, and take a process that is killed for one that has failed.
  if (std::getenv("NV_NSIGHT_INJECTION_PORT_BASE") != nullptr ||
      std::getenv("NV_SANITIZER_INJECTION_PORT_BASE") != nullptr)
    pool.set_ending(ProcessPool::Ending::by_themselves);
  return greeting.devices;
}

std::optional<std::string> why_workers_lack_cuda(ProcessPool& pool) {
  return unpack<DeviceGreeting>(pool.greeting()).why_no_cuda;
}

}  // namespace clpipe::core
