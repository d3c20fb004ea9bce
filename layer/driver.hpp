#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <string>
#include <vector>

namespace clpipe::core {

/// The calls that lie under this layer. Using them records nothing.
inline cl_icd_dispatch opencl;

/// The answer of a `clGet...Info` call, or zero if it fails.
template <class Value>
Value ask_driver(auto call, auto handle, cl_uint query) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles.
  call(handle, query, sizeof value, static_cast<void*>(&value), nullptr);
  return value;
}

std::string ask_driver_for_text(auto call, auto handle, cl_uint query) {
  size_t size = 0;
  call(handle, query, 0, nullptr, &size);
  std::string text(size, '\0');
  call(handle, query, size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

inline cl_device_id first_device(cl_context context) {
  size_t size = 0;
  opencl.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, nullptr, &size);
  std::vector<cl_device_id> devices(size / sizeof(cl_device_id) + 1);
  opencl.clGetContextInfo(context, CL_CONTEXT_DEVICES, size, static_cast<void*>(devices.data()), nullptr);
  return devices.front();
}

inline bool runs_in_order(cl_command_queue queue) {
  return (ask_driver<cl_bitfield>(opencl.clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) &
          CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

inline bool runs_on_cpu(cl_command_queue queue) {
  auto* const device = ask_driver<cl_device_id>(opencl.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  return ask_driver<cl_device_type>(opencl.clGetDeviceInfo, device, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU;
}

}  // namespace clpipe::core
