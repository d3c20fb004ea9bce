#include "memory.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace clpipe::core {
namespace {

template <class Value>
Value memory_fact(cl_mem handle, cl_uint query) {
  return ask_driver<Value>(opencl.clGetMemObjectInfo, handle, query);
}

std::optional<RecordedPixel> pixel_of(const cl_image_format& format) {
  using enum Scalar;
  constexpr std::array<std::pair<cl_channel_type, Scalar>, 12> types = {{
      {CL_SNORM_INT8, i8},
      {CL_UNORM_INT8, u8},
      {CL_SNORM_INT16, i16},
      {CL_UNORM_INT16, u16},
      {CL_SIGNED_INT8, i8},
      {CL_UNSIGNED_INT8, u8},
      {CL_SIGNED_INT16, i16},
      {CL_UNSIGNED_INT16, u16},
      {CL_SIGNED_INT32, i32},
      {CL_UNSIGNED_INT32, u32},
      {CL_HALF_FLOAT, f16},
      {CL_FLOAT, f32},
  }};
  constexpr ptrdiff_t normalized_types = 4;
  const auto* type =
      std::ranges::find(types, format.image_channel_data_type, &std::pair<cl_channel_type, Scalar>::first);
  const cl_channel_order order = format.image_channel_order;
  const bool has_four = order == CL_RGBA || order == CL_BGRA || order == CL_ARGB;
  if (type == types.end() || (!has_four && order != CL_R && order != CL_RG)) return std::nullopt;
  return RecordedPixel{type->second,
                       static_cast<uint8_t>(has_four         ? 4
                                            : order == CL_RG ? 2
                                                             : 1),
                       type - types.begin() < normalized_types ? ImageValues::normalized : ImageValues::raw};
}

size_t pixel_size(const RecordedMemory& layout) {
  return layout.pixel ? size_of(layout.pixel->scalar) * layout.pixel->lanes : 1;
}

void describe_image(TrackedMemory& image, cl_mem_object_type kind) {
  RecordedMemory& layout = image.layout;
  for (const cl_uint query : {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE}) {
    const bool is_flat = kind == CL_MEM_OBJECT_IMAGE2D || kind == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    layout.is_array = kind == CL_MEM_OBJECT_IMAGE1D_ARRAY || kind == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    const bool has_axis = query == CL_IMAGE_ARRAY_SIZE
                              ? layout.is_array
                              : query == CL_IMAGE_WIDTH || kind == CL_MEM_OBJECT_IMAGE3D ||
                                    (query == CL_IMAGE_HEIGHT && is_flat);
    if (has_axis)
      layout.extents[layout.rank++] = ask_driver<size_t>(opencl.clGetImageInfo, image.handle, query);
  }
  const auto format = ask_driver<cl_image_format>(opencl.clGetImageInfo, image.handle, CL_IMAGE_FORMAT);
  layout.pixel = pixel_of(format);
  layout.size = pixel_size(layout) * layout.extents[0] * layout.extents[1] * layout.extents[2];
  image.channel_order = format.image_channel_order;
  if (!layout.pixel) {
    image.obstacle = "an image in a format that pipelines lack (clCreateImage)";
  } else if (image.parent && kind != CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    image.obstacle = "a 2-D image that shares another object's memory (clCreateImage)";
  }
}

/// Pipelines have only the order RGBA, which gives a kernel the same values.
void reorder_channels(cl_channel_order order, size_t channel, std::string& bytes) {
  if (order != CL_BGRA && order != CL_ARGB) return;
  for (char* pixel = bytes.data(); pixel < bytes.data() + bytes.size(); pixel += 4 * channel) {
    if (order == CL_BGRA) std::swap_ranges(pixel, pixel + channel, pixel + 2 * channel);
    if (order == CL_ARGB) std::rotate(pixel, pixel + channel, pixel + 4 * channel);
  }
}

/// Reads a box into `bytes`, or, if there is a `staging` buffer, copies it there.
cl_int fetch_box(const TrackedMemory& memory, const MemoryBox& box, cl_command_queue queue, cl_mem staging,
                 void* bytes) {
  const std::array<size_t, 3> zero{};
  std::array<size_t, 3> origin{box.offset, 0, 0};
  std::array<size_t, 3> region{box.width, box.rows, box.slices};
  if (memory.layout.pixel) {
    const size_t pixel = pixel_size(memory.layout);
    origin = {box.offset % box.row_pitch / pixel, box.offset % box.slice_pitch / box.row_pitch,
              box.offset / box.slice_pitch};
    region[0] /= pixel;
    return staging != nullptr
               ? opencl.clEnqueueCopyImageToBuffer(queue, memory.handle, staging, origin.data(),
                                                   region.data(), 0, 0, nullptr, nullptr)
               : opencl.clEnqueueReadImage(queue, memory.handle, CL_TRUE, origin.data(), region.data(), 0, 0,
                                           bytes, 0, nullptr, nullptr);
  }
  if (box.is_contiguous()) {
    return staging != nullptr ? opencl.clEnqueueCopyBuffer(queue, memory.handle, staging, box.offset, 0,
                                                           box.size(), 0, nullptr, nullptr)
                              : opencl.clEnqueueReadBuffer(queue, memory.handle, CL_TRUE, box.offset,
                                                           box.size(), bytes, 0, nullptr, nullptr);
  }
  return staging != nullptr ? opencl.clEnqueueCopyBufferRect(queue, memory.handle, staging, origin.data(),
                                                             zero.data(), region.data(), box.row_pitch,
                                                             box.slice_pitch, 0, 0, 0, nullptr, nullptr)
                            : opencl.clEnqueueReadBufferRect(
                                  queue, memory.handle, CL_TRUE, origin.data(), zero.data(), region.data(),
                                  box.row_pitch, box.slice_pitch, 0, 0, bytes, 0, nullptr, nullptr);
}

}  // namespace

TrackedMemory::TrackedMemory(cl_mem its_handle, std::shared_ptr<TrackedMemory> its_parent)
    : handle(its_handle),
      context(memory_fact<cl_context>(handle, CL_MEM_CONTEXT)),
      parent(std::move(its_parent)),
      flags(memory_fact<cl_mem_flags>(handle, CL_MEM_FLAGS)) {
  opencl.clRetainContext(context);
  const auto kind = memory_fact<cl_mem_object_type>(handle, CL_MEM_TYPE);
  const bool is_buffer = kind == CL_MEM_OBJECT_BUFFER || kind == CL_MEM_OBJECT_PIPE;
  layout.size = memory_fact<size_t>(handle, CL_MEM_SIZE);
  if (!is_buffer) describe_image(*this, kind);
  is_stale = (flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) != 0;
  if (!parent) {
    if (is_buffer && (flags & CL_MEM_USE_HOST_PTR) != 0)
      host = memory_fact<const char*>(handle, CL_MEM_HOST_PTR);
    return;
  }
  offset = parent->offset + (is_buffer ? memory_fact<size_t>(handle, CL_MEM_OFFSET) : 0);
  if (!parent->obstacle.empty()) obstacle = parent->obstacle;
  if (parent->parent) parent = parent->parent;
}

TrackedMemory::~TrackedMemory() {
  if (references == 0) opencl.clReleaseMemObject(handle);
  opencl.clReleaseContext(context);
}

MemoryBox TrackedMemory::whole() const {
  const std::array<size_t, 3> corner{};
  return layout.pixel ? pixels(corner.data(), layout.extents.data()) : span(0, layout.size);
}

MemoryBox TrackedMemory::span(size_t start, size_t size) const {
  return {.offset = offset + start, .width = size};
}

MemoryBox TrackedMemory::rectangle(const size_t* origin, const size_t* region, size_t row_pitch,
                                   size_t slice_pitch) const {
  if (origin == nullptr || region == nullptr) return {};
  MemoryBox box{.width = region[0], .rows = region[1], .slices = region[2]};
  box.row_pitch = row_pitch != 0 ? row_pitch : box.width;
  box.slice_pitch = slice_pitch != 0 ? slice_pitch : box.row_pitch * box.rows;
  box.offset = offset + origin[0] + origin[1] * box.row_pitch + origin[2] * box.slice_pitch;
  return box;
}

MemoryBox TrackedMemory::pixels(const size_t* origin, const size_t* region) const {
  if (origin == nullptr || region == nullptr) return {};
  const size_t pixel = pixel_size(layout);
  const size_t row = pixel * layout.extents[0];
  return rectangle(std::array{origin[0] * pixel, origin[1], origin[2]}.data(),
                   std::array{region[0] * pixel, region[1], region[2]}.data(), row, row * layout.extents[1]);
}

bool TrackedMemory::holds(const MemoryBox& box) const {
  return box.size() > 0 && box.size() <= layout.size && box.offset < layout.size &&
         box.row_offset(box.rows * box.slices - 1) + box.width <= layout.size;
}

cl_int TrackedMemory::read(const MemoryBox& box, cl_command_queue queue, std::string& bytes) const {
  cl_command_queue used =
      queue != nullptr ? queue : opencl.clCreateCommandQueue(context, first_device(context), 0, nullptr);
  cl_int status = CL_SUCCESS;
  bytes.resize(box.size());
  cl_mem staging = (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0
                       ? opencl.clCreateBuffer(context, CL_MEM_READ_WRITE, bytes.size(), nullptr, &status)
                       : nullptr;
  if (status == CL_SUCCESS) status = fetch_box(*this, box, used, staging, bytes.data());
  if (staging != nullptr) {
    if (status == CL_SUCCESS) status = opencl.clFinish(used);
    if (status == CL_SUCCESS) {
      status = opencl.clEnqueueReadBuffer(used, staging, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr,
                                          nullptr);
    }
    opencl.clReleaseMemObject(staging);
  }
  if (used != queue) opencl.clReleaseCommandQueue(used);
  if (layout.pixel) reorder_channels(channel_order, size_of(layout.pixel->scalar), bytes);
  return status;
}

BytesHash TrackedMemory::hash_host_memory() const { return hash_bytes({host, layout.size}); }

}  // namespace clpipe::core
