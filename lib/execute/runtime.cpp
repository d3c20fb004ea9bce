#include "execute/runtime.hpp"

#include <fmt/core.h>

namespace clpipe::core {

Runtime::Runtime(Device& device, bool use_disk_cache)
    : device_(device), programs_(device, use_disk_cache), offloader_(device, programs_) {}

Queue& Runtime::queue(size_t index, bool timed) {
  if (!device_.info().little_endian) {
    fail_run({}, fmt::format("{} is big-endian, and clpipe lays data out only for little-endian devices",
                             device_.info().name));
  }
  std::vector<std::unique_ptr<Queue>>& queues = timed ? timed_queues_ : plain_queues_;
  while (queues.size() <= index) queues.push_back(device_.make_queue(timed));
  return *queues[index];
}

}  // namespace clpipe::core
