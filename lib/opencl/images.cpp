#include "opencl/images.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

/// 0 stands for a channel type or order that OpenCL lacks.
cl_channel_type channel_type(Scalar scalar, ImageValues values) {
  const bool raw = values == ImageValues::raw;
  switch (scalar) {
    case Scalar::i8: return raw ? CL_SIGNED_INT8 : CL_SNORM_INT8;
    case Scalar::u8: return raw ? CL_UNSIGNED_INT8 : CL_UNORM_INT8;
    case Scalar::i16: return raw ? CL_SIGNED_INT16 : CL_SNORM_INT16;
    case Scalar::u16: return raw ? CL_UNSIGNED_INT16 : CL_UNORM_INT16;
    case Scalar::i32: return raw ? CL_SIGNED_INT32 : 0;
    case Scalar::u32: return raw ? CL_UNSIGNED_INT32 : 0;
    case Scalar::f16: return CL_HALF_FLOAT;
    case Scalar::f32: return CL_FLOAT;
    default: return 0;
  }
}

cl_channel_order channel_order(size_t width) {
  return width == 1 ? CL_R : width == 2 ? CL_RG : width == 4 ? CL_RGBA : 0;
}

cl::ImageFormat supported_format(const cl::Context& context, cl_mem_object_type kind,
                                 const ImageFormat& format) {
  std::vector<cl::ImageFormat> supported;
  check_status(context.getSupportedImageFormats(CL_MEM_READ_WRITE, kind, &supported),
               "clGetSupportedImageFormats");
  const cl_channel_type channels = channel_type(format.type.scalar(), format.values);
  const auto has_width = [&](size_t width) {
    return !format.type.is_struct() && std::ranges::any_of(supported, [&](const cl::ImageFormat& each) {
      return each.image_channel_order == channel_order(width) && each.image_channel_data_type == channels;
    });
  };
  if (has_width(format.type.width())) return {channel_order(format.type.width()), channels};
  std::vector<std::string> others;
  for (const size_t width : {1, 2, 4}) {
    if (has_width(width)) others.push_back(Type(format.type.scalar(), width).name());
  }
  fail_run({}, fmt::format("this device has no {}{}D images of {}{}",
                           format.values == ImageValues::normalized ? "normalized " : "",
                           format.shape.rank - (format.layers ? 1 : 0), format.type.name(),
                           others.empty() ? "" : "; it has " + join(others, " and ")));
}

cl_mem_object_type image_kind(const ImageFormat& format) {
  constexpr cl_mem_object_type plain[] = {CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                          CL_MEM_OBJECT_IMAGE3D};
  if (format.buffer != nullptr) return CL_MEM_OBJECT_IMAGE1D_BUFFER;
  if (format.layers)
    return format.shape.rank == 2 ? CL_MEM_OBJECT_IMAGE1D_ARRAY : CL_MEM_OBJECT_IMAGE2D_ARRAY;
  return plain[format.shape.rank - 1];
}

std::array<size_t, 3> image_extents(const cl::Device& device, const ImageFormat& format) {
  const Shape& shape = format.shape;
  const size_t rank = shape.rank - (format.layers ? 1 : 0);
  constexpr cl_device_info flat_limits[] = {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT};
  constexpr cl_device_info solid_limits[] = {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                                             CL_DEVICE_IMAGE3D_MAX_DEPTH};
  constexpr std::string_view axis_names[] = {"width", "height", "depth"};
  std::array<size_t, 3> extents{1, 1, 1};
  for (size_t axis = 0; axis < shape.rank; ++axis) {
    extents[axis] = shape[shape.rank - 1 - axis];
    const cl_device_info query = format.buffer != nullptr ? CL_DEVICE_IMAGE_MAX_BUFFER_SIZE
                                 : axis == rank           ? CL_DEVICE_IMAGE_MAX_ARRAY_SIZE
                                 : rank == 3              ? solid_limits[axis]
                                                          : flat_limits[axis];
    const auto limit = device_value<size_t>(device(), query);
    if (extents[axis] == 0 || extents[axis] > limit) {
      fail_run({},
               fmt::format("the {} of a {}D image on this device is from 1 to {}, not {}",
                           axis == rank ? "number of layers" : axis_names[axis], rank, limit, extents[axis]));
    }
  }
  return extents;
}

}  // namespace

std::unique_ptr<Buffer> make_opencl_image(const cl::Context& context, const cl::Device& device,
                                          const ImageFormat& format) {
  const size_t rank = format.shape.rank - (format.layers ? 1 : 0);
  const std::array<size_t, 3> extents = image_extents(device, format);
  cl_image_desc layout{};
  layout.image_type = image_kind(format);
  layout.image_array_size = format.layers ? extents[rank] : 0;
  layout.buffer = format.buffer != nullptr ? handle_of(*format.buffer) : nullptr;
  layout.image_width = extents[0];
  layout.image_height = rank > 1 ? extents[1] : 0;
  layout.image_depth = rank > 2 ? extents[2] : 0;
  const cl::ImageFormat channels = supported_format(context, layout.image_type, format);
  cl_int status = CL_SUCCESS;
  cl::Memory memory(clCreateImage(context(), CL_MEM_READ_WRITE, &channels, &layout, nullptr, &status), false);
  if (status == CL_INVALID_MEM_OBJECT && format.buffer != nullptr)
    fail_run({}, "this device cannot show a region of a buffer as an image",
             {"copy the region to a buffer of its own first"});
  check_status(status, "clCreateImage");
  auto image = std::make_unique<ClBuffer>(std::move(memory));
  image->image_extents = extents;
  return image;
}

std::unique_ptr<Sampler> make_opencl_sampler(const cl::Context& context, const SamplerMode& mode) {
  constexpr cl_addressing_mode addressing[] = {CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP,
                                               CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT};
  auto made = std::make_unique<ClSampler>();
  cl_int status = CL_SUCCESS;
  made->sampler = cl::Sampler(context, mode.normalized ? CL_TRUE : CL_FALSE,
                              addressing[static_cast<size_t>(mode.address)],
                              mode.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
  check_status(status, "clCreateSampler");
  return made;
}

}  // namespace clpipe::core
