#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "batch/activity.hpp"
#include "batch/channel.hpp"
#include "device/device_info.hpp"

namespace clpipe::core {

class Device;
class Runtime;

/// A worker process's side of a WorkerPool. A worker loops over `next`, `begin` and `reply`.
class WorkerLink {
 public:
  struct Task {
    /// Valid until the next task.
    std::string_view request;
    std::string_view setup;
    bool setup_is_new = false;
  };

  /// Takes the words that follow `worker KIND` on the command line, and tells the parent of the devices.
  explicit WorkerLink(const std::vector<std::string>& words);
  ~WorkerLink();

  /// Waits for a task. When there are no more the process ends, with no teardown.
  Task next();
  /// The request of the task after this one, if it has arrived and has the same setup.
  std::optional<std::string_view> peek() const;
  /// Opens one of the pool's devices, unless it is the one that is open. Call it before `begin`.
  Runtime& runtime(const DeviceInfo& device, bool use_disk_cache);
  /// Starts the task's clock. A crash from here until the reply is the task's.
  ActivityObserver& begin();
  void reply(std::string_view bytes);
  /// The pool replaces this worker, as it must when the device is in doubt.
  [[noreturn]] void reply_and_retire(std::string_view bytes);

 private:
  void finish_task(FrameKind kind, std::string_view bytes);

  SharedActivity activity_;
  ActivityObserver observer_;
  FrameReader requests_;
  std::string setup_;
  bool begun_ = false;
  std::vector<DeviceInfo> devices_;
  size_t open_index_ = 0;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Runtime> runtime_;
};

}  // namespace clpipe::core
