#include "execute/launch_limits.hpp"

#include <fmt/core.h>

#include "bind/step_values.hpp"

namespace clpipe::core {
namespace {

void check_group_items(const LaunchSize& size, size_t limit, std::string_view whose,
                       const DeviceInfo& device) {
  const size_t items = size.local[0] * size.local[1] * size.local[2];
  if (items <= limit) return;
  fail_input({}, fmt::format("the local size {} makes work-groups of {} items, over {} limit of {} on {}",
                             size_text(size.local, size.rank), items, whose, limit, device.name));
}

}  // namespace

void check_launch_limits(const LaunchSize& size, size_t local_bytes, const Kernel& kernel,
                         const DeviceInfo& device) {
  for (size_t axis = 0; axis < size.rank; ++axis) {
    if (size.local[axis] > device.max_work_item_sizes[axis]) {
      fail_input({}, fmt::format("the local size {} in dimension {} is over the limit of {} on {}",
                                 size.local[axis], axis, device.max_work_item_sizes[axis], device.name));
    }
  }
  check_group_items(size, device.max_work_group_size, "the", device);
  const size_t needed = local_bytes + kernel.own_local_memory();
  if (needed > device.local_memory) {
    fail_input({}, fmt::format("this launch needs {} bytes of local memory, over the limit of {} on {}",
                               needed, device.local_memory, device.name));
  }
}

void launch_or_explain(Queue& queue, Kernel& kernel, const LaunchSize& size, Token* done,
                       const DeviceInfo& device) {
  try {
    queue.launch(kernel, size, done);
  } catch (const Error&) {
    check_group_items(size, kernel.max_work_group_size(), "this kernel's", device);
    throw;
  }
}

}  // namespace clpipe::core
