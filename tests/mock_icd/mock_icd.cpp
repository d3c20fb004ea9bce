// An OpenCL driver with one GPU that answers queries and runs nothing. MOCK_ICD_FAULT says what is wrong with
// it: `old`, `unavailable`, `no-compiler`, `no-list`, or the number of a device query that fails.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

namespace {

bool has_fault(std::string_view name) {
  const char* const fault = std::getenv("MOCK_ICD_FAULT");
  return fault != nullptr && fault == name;
}

/// The loader finds a driver's functions through the first word of each object.
struct Object {
  const cl_icd_dispatch* dispatch;
};

const cl_icd_dispatch* dispatch_table();
Object the_platform{dispatch_table()};
Object the_device{dispatch_table()};

/// Where the answer to a query goes.
struct Answer {
  size_t room;
  void* to;
  size_t* size;

  cl_int bytes(const void* from, size_t count) const {
    if (to != nullptr && room < count) return CL_INVALID_VALUE;
    if (to != nullptr) std::memcpy(to, from, count);
    if (size != nullptr) *size = count;
    return CL_SUCCESS;
  }
  cl_int text(const char* from) const { return bytes(from, std::strlen(from) + 1); }
  template <class Value>
  cl_int value(Value from) const {
    return bytes(static_cast<const void*>(&from), sizeof(Value));
  }
};

const char* version() { return has_fault("old") ? "OpenCL 1.1 mock" : "OpenCL 1.2 mock"; }

cl_int platform_info(cl_platform_id /*platform*/, cl_platform_info query, size_t room, void* to,
                     size_t* size) {
  const Answer answer{room, to, size};
  switch (query) {
    case CL_PLATFORM_VERSION: return answer.text(version());
    case CL_PLATFORM_EXTENSIONS: return answer.text("cl_khr_icd");
    default: return answer.text("Mock");
  }
}

cl_int device_info(cl_device_id /*device*/, cl_device_info query, size_t room, void* to, size_t* size) {
  if (has_fault(std::to_string(query))) return CL_INVALID_VALUE;
  const Answer answer{room, to, size};
  switch (query) {
    case CL_DEVICE_NAME: return answer.text("Mock GPU");
    case CL_DEVICE_VERSION:
    case CL_DRIVER_VERSION:
    case CL_DEVICE_OPENCL_C_VERSION: return answer.text(version());
    case CL_DEVICE_EXTENSIONS: return answer.text("");
    case CL_DEVICE_PLATFORM: return answer.value(static_cast<void*>(&the_platform));
    case CL_DEVICE_TYPE: return answer.value<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_AVAILABLE: return answer.value<cl_bool>(has_fault("unavailable") ? CL_FALSE : CL_TRUE);
    case CL_DEVICE_COMPILER_AVAILABLE:
      return answer.value<cl_bool>(has_fault("no-compiler") ? CL_FALSE : CL_TRUE);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return answer.value(std::array<size_t, 3>{1, 1, 1});
    default: return room == sizeof(cl_uint) ? answer.value<cl_uint>(1) : answer.value<cl_ulong>(1);
  }
}

cl_int device_ids(cl_platform_id /*platform*/, cl_device_type type, cl_uint /*room*/, cl_device_id* to,
                  cl_uint* count) {
  if (has_fault("no-list")) return CL_OUT_OF_HOST_MEMORY;
  if ((type & CL_DEVICE_TYPE_GPU) == 0) return CL_DEVICE_NOT_FOUND;
  if (to != nullptr) *to = reinterpret_cast<cl_device_id>(&the_device);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int platform_ids(cl_uint /*room*/, cl_platform_id* to, cl_uint* count) {
  if (to != nullptr) *to = reinterpret_cast<cl_platform_id>(&the_platform);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

/// Every other entry is null, as clRetainDevice is in a driver for OpenCL 1.1.
const cl_icd_dispatch* dispatch_table() {
  static const cl_icd_dispatch table{
      .clGetPlatformInfo = platform_info, .clGetDeviceIDs = device_ids, .clGetDeviceInfo = device_info};
  return &table;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
  if (std::string_view(name) == "clGetPlatformInfo") return reinterpret_cast<void*>(platform_info);
  return std::string_view(name) == "clIcdGetPlatformIDsKHR" ? reinterpret_cast<void*>(platform_ids) : nullptr;
}
