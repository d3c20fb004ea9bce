#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "device/device.hpp"
#include "offload/offloader.hpp"
#include "program/cache.hpp"
#include "reference/references.hpp"

namespace clpipe::core {

/// What outlasts a case on one device: programs, queues, and the results of references.
class Runtime {
 public:
  /// The device must outlive this.
  Runtime(Device& device, bool use_disk_cache);

  Device& device() { return device_; }
  ProgramCache& programs() { return programs_; }
  Offloader& offloader() { return offloader_; }
  References& references() { return references_; }
  Queue& queue(size_t index, bool timed);

 private:
  Device& device_;
  ProgramCache programs_;
  Offloader offloader_;
  References references_;
  std::vector<std::unique_ptr<Queue>> plain_queues_;
  std::vector<std::unique_ptr<Queue>> timed_queues_;
};

}  // namespace clpipe::core
