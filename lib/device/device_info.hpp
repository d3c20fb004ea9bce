#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "data/terms.hpp"

namespace clpipe::core {

/// What a GPU is to CUDA.
struct CudaInfo {
  /// Its number among CUDA's devices.
  uint64_t ordinal = 0;
  /// 90 for compute capability 9.0.
  uint64_t architecture = 0;
  /// The most shared memory that a block can opt in to.
  uint64_t max_shared_bytes = 0;
  /// NVIDIA's OpenCL driver has it too, and so can compile OpenCL C for it.
  bool has_opencl = false;
};

/// Sizes are in bytes.
struct DeviceInfo {
  /// Its place in the list of all platforms' devices.
  size_t index = 0;
  std::string name;
  std::string platform;
  std::string version;
  std::string driver;
  std::string vendor;
  bool is_gpu = false;
  bool is_cpu = false;
  /// The back end whose view of the device this is. In the list of devices it is `cuda` only for a GPU that
  /// has no OpenCL driver.
  Backend backend = Backend::opencl;
  /// Set if CUDA can use the device too.
  std::optional<CudaInfo> cuda;
  /// In hexadecimal. It is empty unless the driver gives one.
  std::string uuid;
  /// Why the device cannot be used. The facts below are then unknown.
  std::optional<std::string> problem;

  uint64_t compute_units = 1;
  uint64_t max_work_group_size = 1;
  std::array<uint64_t, 3> max_work_item_sizes{};
  uint64_t local_memory = 0;
  uint64_t global_memory = 0;
  uint64_t constant_memory = 0;
  uint64_t max_allocation = 0;
  /// What the start of a part of a buffer must be a multiple of.
  uint64_t alignment = 1;
  /// The work-items of a sub-group, warp or wavefront; 0 if that is unknown or depends on the kernel.
  uint64_t sub_group_size = 0;
  /// It can launch a last work-group that is smaller than the others.
  bool non_uniform_groups = false;
  /// 120, 200 or 300.
  uint64_t c_version = 120;

  bool images = false;
  bool little_endian = true;
  bool takes_spirv = false;
  /// Kernels work on the host's own memory, so a shared buffer needs no transfer.
  bool shares_host_memory = false;
  /// Copying a buffer of up to this size costs far less than one wait for the device. Such a buffer is made
  /// with its contents, and may be read back before it is asked for.
  uint64_t small_buffer = 0;
  /// It has doubles, and denormals in both float and double: it can give the host's bits.
  bool exact_reals = false;
  /// Extensions and OpenCL C features.
  std::set<std::string, std::less<>> extensions;
};

/// The CUDA back end's view of a device that has `cuda`.
inline DeviceInfo seen_by_cuda(DeviceInfo device) {
  device.backend = Backend::cuda;
  device.images = false;
  device.takes_spirv = false;
  device.non_uniform_groups = false;
  device.small_buffer = 0;
  device.max_allocation = device.global_memory;
  return device;
}

}  // namespace clpipe::core
