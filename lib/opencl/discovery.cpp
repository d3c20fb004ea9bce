#include "opencl/discovery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <mutex>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "opencl/devices.hpp"
#include "opencl/driver_checks.hpp"

namespace clpipe::core {
namespace {

constexpr cl_device_info query_il_version = 0x105B;
constexpr cl_device_info query_non_uniform_groups = 0x1065;
constexpr cl_device_info query_nvidia_warp_size = 0x4003;
constexpr cl_device_info query_amd_wavefront_width = 0x4043;
constexpr cl_device_info query_intel_sub_group_sizes = 0x4108;
constexpr cl_device_info query_c_versions = 0x1066;
constexpr cl_device_info query_uuid = 0x106A;
constexpr cl_device_info query_c_features = 0x106F;

/// OpenCL 3.0's `cl_name_version`.
struct NamedVersion {
  cl_uint version;
  char name[64];
};

// The C++ bindings retain a device with a call that OpenCL 1.1 lacks, and so would crash on such a device.
// This file uses plain handles.

template <class Item>
std::vector<Item> device_list(cl_device_id id, cl_device_info query) {
  size_t bytes = 0;
  check_status(clGetDeviceInfo(id, query, 0, nullptr, &bytes), "clGetDeviceInfo");
  std::vector<Item> items(bytes / sizeof(Item));
  if (items.empty()) return items;
  check_status(clGetDeviceInfo(id, query, items.size() * sizeof(Item), items.data(), nullptr),
               "clGetDeviceInfo");
  return items;
}

/// Empty on a device that is older than the query.
template <class Item>
std::vector<Item> later_list(cl_device_id id, cl_device_info query) {
  size_t bytes = 0;
  if (clGetDeviceInfo(id, query, 0, nullptr, &bytes) != CL_SUCCESS) return {};
  return device_list<Item>(id, query);
}

std::string device_text(cl_device_id id, cl_device_info query) {
  const std::vector<char> text = device_list<char>(id, query);
  return tidy_name({text.begin(), text.end()});
}

std::string platform_text(cl_platform_id platform, cl_platform_info query) {
  std::string text;
  cl::Platform(platform).getInfo(query, &text);
  return tidy_name(text);
}

struct PlatformDevices {
  std::string name;
  cl_int status = CL_SUCCESS;
  std::vector<cl_device_id> devices;
};

/// Platforms after the one that brings the count of devices to `enough` are not started.
std::vector<PlatformDevices> start_platforms(size_t enough) {
  // Drivers start on first use, and not all of them do that safely from two threads.
  static std::mutex starting;
  const std::scoped_lock lock(starting);
  std::vector<cl::Platform> platforms;
  // CUDA's loader cuts this list at its first colon, in place, and workers would inherit only that driver.
  char* const named = std::getenv("OCL_ICD_FILENAMES");
  const std::string whole = named != nullptr ? named : "";
  if (cl::Platform::get(&platforms) != CL_SUCCESS) platforms.clear();
  if (named != nullptr) whole.copy(named, whole.size());
  std::vector<PlatformDevices> started;
  for (size_t total = 0; total < enough && started.size() < platforms.size();) {
    cl_platform_id platform = platforms[started.size()]();
    PlatformDevices& own = started.emplace_back();
    own.name = platform_text(platform, CL_PLATFORM_NAME);
    cl_uint count = 0;
    own.status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (own.status != CL_SUCCESS || count == 0) continue;
    own.devices.resize(count);
    own.status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, own.devices.data(), nullptr);
    if (own.status != CL_SUCCESS) own.devices.clear();
    total += own.devices.size();
  }
  return started;
}

std::vector<cl_device_id> first_devices(size_t enough) {
  const std::vector<PlatformDevices> platforms = start_platforms(enough);
  std::vector<cl_device_id> devices;
  for (const PlatformDevices& each : platforms)
    devices.insert(devices.end(), each.devices.begin(), each.devices.end());
  if (!devices.empty()) return devices;
  std::vector<std::string> notes = opencl_driver_problems();
  const std::string cause = notes.empty() ? "; install your GPU's OpenCL driver, or PoCL to run on the CPU "
                                            "(sudo apt install pocl-opencl-icd)"
                                          : ": " + notes.front();
  if (!notes.empty()) notes.erase(notes.begin());
  for (const PlatformDevices& each : platforms)
    notes.push_back(fmt::format("platform '{}' has no device", each.name));
  if (const char* vendors = std::getenv("OCL_ICD_VENDORS")) {
    notes.push_back(fmt::format("OCL_ICD_VENDORS limits the search for drivers to '{}'", vendors));
  }
  fail_run({}, "no OpenCL device found" + cause, notes);
}

/// 120 for `OpenCL C 1.2 PoCL`.
uint64_t version_in(std::string_view text) {
  const size_t dot = text.find('.');
  if (dot == 0 || dot == std::string_view::npos || dot + 1 == text.size()) return 0;
  return 100 * (text[dot - 1] - '0') + 10 * (text[dot + 1] - '0');
}

void describe_language(cl_device_id id, DeviceInfo& info) {
  const std::string extensions = device_text(id, CL_DEVICE_EXTENSIONS);
  for (const std::string_view name : split(extensions, ' ')) {
    if (!name.empty()) info.extensions.emplace(name);
  }
  info.c_version = version_in(device_text(id, CL_DEVICE_OPENCL_C_VERSION));
  const uint64_t version = version_in(info.version);
  if (version >= 300) {
    for (const NamedVersion& each : later_list<NamedVersion>(id, query_c_versions)) {
      const uint64_t number = 100 * (each.version >> 22) + 10 * (each.version >> 12 & 0x3ff);
      info.c_version = std::max(info.c_version, number);
    }
    for (const NamedVersion& each : later_list<NamedVersion>(id, query_c_features)) {
      info.extensions.emplace(each.name);
    }
  }
  if (version >= 210 || info.extensions.contains("cl_khr_il_program")) {
    const std::vector<char> forms = later_list<char>(id, query_il_version);
    info.takes_spirv = std::string_view(forms.data(), forms.size()).find("SPIR-V") != std::string_view::npos;
  }
  const auto has_denormals = [&](cl_device_info query) {
    return (device_value<cl_device_fp_config>(id, query) & CL_FP_DENORM) != 0;
  };
  info.exact_reals = info.extensions.contains("cl_khr_fp64") && has_denormals(CL_DEVICE_SINGLE_FP_CONFIG) &&
                     has_denormals(CL_DEVICE_DOUBLE_FP_CONFIG);
}

void describe_limits(cl_device_id id, DeviceInfo& info) {
  info.small_buffer = 16 << 10;
  info.images = device_value<cl_bool>(id, CL_DEVICE_IMAGE_SUPPORT) != 0;
  info.little_endian = device_value<cl_bool>(id, CL_DEVICE_ENDIAN_LITTLE) != 0;
  info.compute_units = device_value<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS);
  info.max_work_group_size = device_value<size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  auto item_sizes = device_list<size_t>(id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  item_sizes.resize(info.max_work_item_sizes.size(), 1);
  std::ranges::copy(item_sizes, info.max_work_item_sizes.begin());
  info.local_memory = device_value<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE);
  info.global_memory = device_value<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.constant_memory = device_value<cl_ulong>(id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  info.max_allocation = device_value<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.alignment = std::max<uint64_t>(device_value<cl_uint>(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1);
}

/// It needs the extensions.
void describe_groups(cl_device_id id, DeviceInfo& info) {
  const uint64_t version = version_in(info.version);
  info.non_uniform_groups =
      version >= 300 ? later_list<cl_bool>(id, query_non_uniform_groups) == std::vector<cl_bool>{CL_TRUE}
                     : version >= 200;
  const auto take_only = [&](const auto& sizes) { info.sub_group_size = sizes.size() == 1 ? sizes[0] : 0; };
  if (info.extensions.contains("cl_nv_device_attribute_query"))
    take_only(later_list<cl_uint>(id, query_nvidia_warp_size));
  if (info.extensions.contains("cl_amd_device_attribute_query"))
    take_only(later_list<cl_uint>(id, query_amd_wavefront_width));
  if (info.extensions.contains("cl_intel_required_subgroup_size"))
    take_only(later_list<size_t>(id, query_intel_sub_group_sizes));
}

void describe_kind(cl_device_id id, DeviceInfo& info) {
  const auto kind = device_value<cl_device_type>(id, CL_DEVICE_TYPE);
  // Oclgrind claims to be every kind of device. It counts as a CPU with memory of its own.
  const bool claims_gpu = (kind & CL_DEVICE_TYPE_GPU) != 0;
  info.is_cpu = (kind & CL_DEVICE_TYPE_CPU) != 0;
  info.is_gpu = claims_gpu && !info.is_cpu;
  info.shares_host_memory =
      info.is_cpu && !claims_gpu && device_value<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
}

}  // namespace

cl_device_id find_device(size_t index) {
  const std::vector<cl_device_id> devices = first_devices(index + 1);
  if (index >= devices.size()) {
    fail_run({}, fmt::format("there is no device {} among {}", index, counted(devices.size(), "device")));
  }
  return devices[index];
}

DeviceInfo describe_device(cl_device_id id, size_t index) {
  DeviceInfo info{.index = index, .name = "unnamed"};
  try {
    info.platform = platform_text(device_value<cl_platform_id>(id, CL_DEVICE_PLATFORM), CL_PLATFORM_NAME);
    info.name = device_text(id, CL_DEVICE_NAME);
    info.version = device_text(id, CL_DEVICE_VERSION);
    describe_kind(id, info);
    if (version_in(info.version) < 120)
      fail_run({}, fmt::format("it has '{}', and clpipe needs OpenCL 1.2 or later", info.version));
    if (device_value<cl_bool>(id, CL_DEVICE_AVAILABLE) == 0)
      fail_run({}, "its driver says that it is not available");
    if (device_value<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) == 0)
      fail_run({}, "its driver has no compiler");
    info.driver = device_text(id, CL_DRIVER_VERSION);
    info.vendor = device_text(id, CL_DEVICE_VENDOR);
    describe_limits(id, info);
    describe_language(id, info);
    describe_groups(id, info);
    if (info.extensions.contains("cl_khr_device_uuid")) {
      for (const unsigned char byte : later_list<unsigned char>(id, query_uuid))
        info.uuid += fmt::format("{:02x}", byte);
    }
  } catch (const Error& error) {
    info.problem = error.diagnostic().message;
  }
  return info;
}

CompilerInfo describe_compiler(cl_device_id id, const DeviceInfo& info) {
  std::vector<std::string> facts = {
      info.name, info.platform, info.version, info.driver,
      platform_text(device_value<cl_platform_id>(id, CL_DEVICE_PLATFORM), CL_PLATFORM_VERSION)};
  facts.insert(facts.end(), info.extensions.begin(), info.extensions.end());
  // These change what a driver compiles, unseen by its caller.
  for (const char* name :
       {"POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_METHOD", "POCL_KERNELLIB_NAME", "POCL_LLVM_CPU_NAME",
        "OCLGRIND_BUILD_OPTIONS", "OCLGRIND_INTERACTIVE", "AMD_OCL_BUILD_OPTIONS",
        "AMD_OCL_BUILD_OPTIONS_APPEND", "CLOVER_EXTRA_BUILD_OPTIONS", "RUSTICL_FEATURES"}) {
    if (const char* value = std::getenv(name)) facts.push_back(fmt::format("{}={}", name, value));
  }
  return {.identity = join(facts, "\n"), .binaries_are_slow = info.platform == pocl_platform};
}

std::vector<DeviceInfo> list_opencl_devices() {
  std::vector<DeviceInfo> list;
  for (cl_device_id id : first_devices(SIZE_MAX)) list.push_back(describe_device(id, list.size()));
  return list;
}

std::vector<std::string> opencl_driver_problems() {
  std::vector<std::string> problems;
  for (const PlatformDevices& each : start_platforms(SIZE_MAX)) {
    if (each.status != CL_SUCCESS && each.status != CL_DEVICE_NOT_FOUND) {
      problems.push_back(
          fmt::format("platform '{}' cannot list its devices: {}", each.name, status_name(each.status)));
    } else if (each.devices.empty() && each.name == pocl_platform) {
      if (std::optional<std::string> problem = pocl_cache_problem(true))
        problems.push_back(std::move(*problem));
    }
  }
  std::ranges::move(unloadable_drivers(), std::back_inserter(problems));
  return problems;
}

}  // namespace clpipe::core
