#pragma once

#include <array>
#include <memory>
#include <vector>

#include "device/device_info.hpp"
#include "process/parent_connection.hpp"
#include "process/process_pool.hpp"

namespace clpipe::core {

// Only workers start drivers, so that a driver which crashes cannot end the run. Each greets its parent with
// the list of devices.

class Device;
class Runtime;

/// The devices, in a worker.
class WorkerDevices {
 public:
  /// Lists them, and greets the parent.
  WorkerDevices();
  ~WorkerDevices();

  /// Opens a device that the parent has chosen, unless it is the one that is open for its back end.
  Runtime& runtime(const DeviceInfo& device, bool use_disk_cache);

 private:
  std::vector<DeviceInfo> devices_;
  struct Opened {
    std::unique_ptr<Device> device;
    std::unique_ptr<Runtime> runtime;
  };
  /// By Backend.
  std::array<Opened, 2> opened_;
};

/// The devices, in the parent. Having none is a run error.
std::vector<DeviceInfo> devices_of(ProcessPool& pool);
/// What the workers' `why_no_cuda` gives.
std::optional<std::string> why_workers_lack_cuda(ProcessPool& pool);

}  // namespace clpipe::core
