#pragma once

#include <memory>

#include "opencl/objects.hpp"

namespace clpipe::core {

std::unique_ptr<Buffer> make_opencl_image(const cl::Context& context, const cl::Device& device,
                                          const ImageFormat& format);
std::unique_ptr<Sampler> make_opencl_sampler(const cl::Context& context, const SamplerMode& mode);

}  // namespace clpipe::core
