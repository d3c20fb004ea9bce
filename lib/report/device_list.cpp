#include "report/device_list.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "result/json_writer.hpp"

namespace clpipe::core {

std::string devices_text(const std::vector<DeviceInfo>& devices, size_t chosen, bool with_extensions) {
  std::string text;
  for (const DeviceInfo& device : devices) {
    if (device.problem) {
      text += fmt::format("{}: {} (unusable)\n   {}: {}\n", device.index, device.name, device.platform,
                          *device.problem);
      continue;
    }
    const char* other = device.is_cpu ? "cpu" : "other";
    text += fmt::format("{}: {} ({}{})\n", device.index, device.name, device.is_gpu ? "gpu" : other,
                        device.index == chosen ? ", default" : "");
    if (device.backend == Backend::opencl) {
      text += fmt::format("   {}, driver {}, OpenCL C {}.{}\n", device.platform, device.driver,
                          device.c_version / 100, device.c_version / 10 % 10);
    }
    if (const std::optional<CudaInfo>& cuda = device.cuda) {
      text += fmt::format("   CUDA device {}, compute capability {}.{}, {} shared{}\n", cuda->ordinal,
                          cuda->architecture / 10, cuda->architecture % 10, byte_size(cuda->max_shared_bytes),
                          cuda->has_opencl ? "" : ", no OpenCL driver");
    }
    text += fmt::format("   {}, work-groups up to {}, {} global, {} local, buffers up to {}\n",
                        counted(device.compute_units, "compute unit"), device.max_work_group_size,
                        byte_size(device.global_memory), byte_size(device.local_memory),
                        byte_size(device.max_allocation));
    if (!with_extensions) continue;
    for (const std::string& extension : device.extensions) text += fmt::format("   {}\n", extension);
  }
  return text;
}

std::string devices_json(const std::vector<DeviceInfo>& devices, size_t chosen,
                         const std::optional<std::string>& cuda_problem) {
  std::string text = "{";
  JsonWriter writer(text);
  writer("version", 1);
  writer("default", chosen);
  writer("devices", devices);
  writer("cuda_problem", cuda_problem);
  return text + "}\n";
}

}  // namespace clpipe::core
