#pragma once

#include "cuda/context.hpp"

namespace clpipe::core {

/// Whether a kernel that `opencl` compiles sees, when it runs through CUDA, the launch and the arguments that
/// it was given. That proves the conventions in ptx/opencl_rewrite.hpp for this driver.
bool passes_self_test(CudaContext& context, const DeviceInfo& device, Device& opencl);

}  // namespace clpipe::core
