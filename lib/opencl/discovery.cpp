#include "opencl/discovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <mutex>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "opencl/devices.hpp"

namespace clpipe::core {
namespace {

constexpr cl_device_info query_il_version = 0x105B;
constexpr cl_device_info query_c_versions = 0x1066;
constexpr cl_device_info query_c_features = 0x106F;

/// OpenCL 3.0's `cl_name_version`.
struct NamedVersion {
  cl_uint version;
  char name[64];
};

/// Platforms after the one that brings the count to `enough` are not started.
std::vector<cl::Device> first_devices(size_t enough) {
  // Drivers start on first use, and not all of them do that safely from two threads.
  static std::mutex starting;
  const std::scoped_lock lock(starting);
  std::vector<cl::Platform> platforms;
  if (cl::Platform::get(&platforms) != CL_SUCCESS) platforms.clear();
  std::vector<cl::Device> devices;
  std::vector<std::string> notes;
  for (const cl::Platform& platform : platforms) {
    if (devices.size() >= enough) break;
    std::vector<cl::Device> own;
    if (platform.getDevices(CL_DEVICE_TYPE_ALL, &own) != CL_SUCCESS || own.empty()) {
      notes.push_back(
          fmt::format("platform '{}' has no device", tidy_name(platform.getInfo<CL_PLATFORM_NAME>())));
      continue;
    }
    devices.insert(devices.end(), own.begin(), own.end());
  }
  if (!devices.empty()) return devices;
  if (const char* vendors = std::getenv("OCL_ICD_VENDORS")) {
    notes.push_back(fmt::format("OCL_ICD_VENDORS limits the search for drivers to '{}'", vendors));
  }
  fail_run({},
           "no OpenCL device found; install your GPU's OpenCL driver, or PoCL to run on the CPU "
           "(sudo apt install pocl-opencl-icd)",
           notes);
}

std::string device_text(const cl::Device& device, cl_device_info query) {
  return tidy_name(device_value<std::string>(device, query));
}

cl::Platform platform_of(const cl::Device& device) {
  return cl::Platform(device_value<cl_platform_id>(device, CL_DEVICE_PLATFORM));
}

/// Empty on a device that is older than the query.
template <class Item>
std::vector<Item> later_list(const cl::Device& device, cl_device_info query) {
  size_t bytes = 0;
  if (clGetDeviceInfo(device(), query, 0, nullptr, &bytes) != CL_SUCCESS || bytes == 0) return {};
  std::vector<Item> items(bytes / sizeof(Item));
  check_status(clGetDeviceInfo(device(), query, items.size() * sizeof(Item), items.data(), nullptr),
               "clGetDeviceInfo");
  return items;
}

/// 120 for `OpenCL C 1.2 PoCL`.
uint64_t version_in(std::string_view text) {
  const size_t dot = text.find('.');
  if (dot == 0 || dot == std::string_view::npos || dot + 1 == text.size()) return 0;
  return 100 * (text[dot - 1] - '0') + 10 * (text[dot + 1] - '0');
}

void describe_language(const cl::Device& device, DeviceInfo& info) {
  const std::string extensions = device_text(device, CL_DEVICE_EXTENSIONS);
  for (const std::string_view name : split(extensions, ' ')) {
    if (!name.empty()) info.extensions.emplace(name);
  }
  info.c_version = version_in(device_text(device, CL_DEVICE_OPENCL_C_VERSION));
  const uint64_t version = version_in(info.version);
  if (version >= 300) {
    for (const NamedVersion& each : later_list<NamedVersion>(device, query_c_versions)) {
      const uint64_t number = 100 * (each.version >> 22) + 10 * (each.version >> 12 & 0x3ff);
      info.c_version = std::max(info.c_version, number);
    }
    for (const NamedVersion& each : later_list<NamedVersion>(device, query_c_features)) {
      info.extensions.emplace(each.name);
    }
  }
  if (version >= 210 || info.extensions.contains("cl_khr_il_program")) {
    const std::vector<char> forms = later_list<char>(device, query_il_version);
    info.takes_spirv = std::string_view(forms.data(), forms.size()).find("SPIR-V") != std::string_view::npos;
  }
  const auto has_denormals = [&](cl_device_info query) {
    return (device_value<cl_device_fp_config>(device, query) & CL_FP_DENORM) != 0;
  };
  info.exact_reals = info.extensions.contains("cl_khr_fp64") && has_denormals(CL_DEVICE_SINGLE_FP_CONFIG) &&
                     has_denormals(CL_DEVICE_DOUBLE_FP_CONFIG);
}

void describe_limits(const cl::Device& device, DeviceInfo& info) {
  info.compute_units = device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  info.max_work_group_size = device_value<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  auto item_sizes = device_value<std::vector<size_t>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  item_sizes.resize(info.max_work_item_sizes.size(), 1);
  std::ranges::copy(item_sizes, info.max_work_item_sizes.begin());
  info.local_memory = device_value<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  info.global_memory = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.constant_memory = device_value<cl_ulong>(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  info.max_allocation = device_value<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.alignment = std::max<uint64_t>(device_value<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1);
}

}  // namespace

cl::Device find_device(size_t index) {
  const std::vector<cl::Device> devices = first_devices(index + 1);
  if (index >= devices.size()) {
    fail_run({}, fmt::format("there is no device {} among {}", index, counted(devices.size(), "device")));
  }
  return devices[index];
}

DeviceInfo describe_device(const cl::Device& device, size_t index) {
  DeviceInfo info{.index = index,
                  .name = device_text(device, CL_DEVICE_NAME),
                  .platform = tidy_name(platform_of(device).getInfo<CL_PLATFORM_NAME>()),
                  .version = device_text(device, CL_DEVICE_VERSION),
                  .driver = device_text(device, CL_DRIVER_VERSION)};
  // Oclgrind claims to be every kind of device. It counts as a CPU with memory of its own.
  const auto kind = device_value<cl_device_type>(device, CL_DEVICE_TYPE);
  const bool claims_gpu = (kind & CL_DEVICE_TYPE_GPU) != 0;
  info.is_cpu = (kind & CL_DEVICE_TYPE_CPU) != 0;
  info.is_gpu = claims_gpu && !info.is_cpu;
  info.shares_host_memory =
      info.is_cpu && !claims_gpu && device_value<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  info.small_buffer = 16 << 10;
  info.images = device_value<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) != 0;
  info.little_endian = device_value<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) != 0;
  describe_limits(device, info);
  describe_language(device, info);
  return info;
}

CompilerInfo describe_compiler(const cl::Device& device, const DeviceInfo& info) {
  std::vector<std::string> facts = {info.name, info.platform, info.version, info.driver,
                                    tidy_name(platform_of(device).getInfo<CL_PLATFORM_VERSION>())};
  facts.insert(facts.end(), info.extensions.begin(), info.extensions.end());
  // These change what a driver compiles, unseen by its caller.
  for (const char* name :
       {"POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_METHOD", "POCL_KERNELLIB_NAME", "POCL_LLVM_CPU_NAME",
        "OCLGRIND_BUILD_OPTIONS", "OCLGRIND_INTERACTIVE", "AMD_OCL_BUILD_OPTIONS",
        "AMD_OCL_BUILD_OPTIONS_APPEND", "CLOVER_EXTRA_BUILD_OPTIONS", "RUSTICL_FEATURES"}) {
    if (const char* value = std::getenv(name)) facts.push_back(fmt::format("{}={}", name, value));
  }
  return {.identity = join(facts, "\n"), .binaries_are_slow = info.platform == "Portable Computing Language"};
}

std::vector<DeviceInfo> list_opencl_devices() {
  std::vector<DeviceInfo> list;
  for (const cl::Device& device : first_devices(std::numeric_limits<size_t>::max())) {
    list.push_back(describe_device(device, list.size()));
  }
  return list;
}

}  // namespace clpipe::core
