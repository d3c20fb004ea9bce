#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/diagnostic.hpp"
#include "cuda/cuda_devices.hpp"
#include "cuda/driver.hpp"

namespace clpipe::core {
namespace {

constexpr std::string_view nvidia_platform = "NVIDIA CUDA";

DeviceInfo describe_cuda_device(int ordinal) {
  CUdevice device = 0;
  CLPIPE_CUDA(cuDeviceGet, &device, ordinal);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    CLPIPE_CUDA(cuDeviceGetAttribute, &value, which, device);
    return static_cast<uint64_t>(value);
  };
  std::array<char, 256> name{};
  CLPIPE_CUDA(cuDeviceGetName, name.data(), name.size() - 1, device);
  int version = 0;
  CLPIPE_CUDA(cuDriverGetVersion, &version);
  DeviceInfo info{
      .name = name.data(), .platform = std::string(nvidia_platform), .version = "CUDA", .is_gpu = true};
  info.driver = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
  info.vendor = "NVIDIA Corporation";
  info.sub_group_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  info.cuda = {static_cast<uint64_t>(ordinal),
               10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                   attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
               attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)};
  CUuuid uuid{};
  CLPIPE_CUDA(cuDeviceGetUuid, &uuid, device);
  for (const char byte : uuid.bytes) info.uuid += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  info.compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  info.max_work_group_size = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  info.max_work_item_sizes = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                              attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                              attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
  info.local_memory = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  info.constant_memory = attribute(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
  size_t bytes = 0;
  CLPIPE_CUDA(cuDeviceTotalMem, &bytes, device);
  info.global_memory = bytes;
  info.alignment = attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
  return seen_by_cuda(info);
}

}  // namespace

std::optional<std::string> cuda_absence() { return cuda_driver_absence(); }

void add_cuda_devices(std::vector<DeviceInfo>& devices) {
  int count = 0;
  if (cuda_absence() || CLPIPE_CUDA_TRY(cuDeviceGetCount, &count) != CUDA_SUCCESS) return;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    DeviceInfo gpu{.name = "unnamed", .platform = std::string(nvidia_platform), .backend = Backend::cuda};
    try {
      gpu = describe_cuda_device(ordinal);
    } catch (const Error& error) {
      gpu.problem = error.what();
    }
    // Without a UUID, both drivers list GPUs of one name in the same order.
    const auto twin = std::ranges::find_if(devices, [&](const DeviceInfo& each) {
      return each.platform == nvidia_platform && !each.cuda && !each.problem &&
             (each.uuid.empty() ? each.name == gpu.name : each.uuid == gpu.uuid);
    });
    gpu.index = devices.size();
    if (twin != devices.end()) {
      twin->cuda = gpu.cuda;
      if (twin->cuda) twin->cuda->has_opencl = true;
    } else {
      devices.push_back(std::move(gpu));
    }
  }
}

}  // namespace clpipe::core
