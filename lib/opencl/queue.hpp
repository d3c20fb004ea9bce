#pragma once

#include <memory>

#include "opencl/pinned_pool.hpp"

namespace clpipe::core {

/// With no `pinned` pool, transfers go through ordinary memory.
std::unique_ptr<Queue> make_opencl_queue(const cl::Context& context, const cl::Device& device, bool timed,
                                         PinnedPool* pinned);

}  // namespace clpipe::core
