#pragma once

#include "cuda/context.hpp"

#include <memory>
#include <string>
#include <string_view>

namespace clpipe::core {

/// `device` must outlive each result.
BuildOutcome load_cubin(CudaContext& context, const DeviceInfo& device, std::string_view cubin);

/// Loads what NVIDIA's OpenCL compiler has made. `original` is its program, which answers questions about the
/// source; it is null for PTX from the cache. PTX that cannot be used is an error of Cause::unsupported.
std::unique_ptr<Program> load_opencl_ptx(CudaContext& context, const DeviceInfo& device, std::string ptx,
                                         std::unique_ptr<Program> original);

}  // namespace clpipe::core
