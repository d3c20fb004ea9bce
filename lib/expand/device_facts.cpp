#include "expand/device_facts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

/// What follows `cl_khr_` in the names that the Khronos OpenCL registry lists.
constexpr std::string_view khronos_extensions =
    "3d_image_writes async_work_group_copy_fence byte_addressable_store command_buffer "
    "command_buffer_multi_device command_buffer_mutable_dispatch create_command_queue d3d10_sharing "
    "d3d11_sharing depth_images device_enqueue_local_arg_types device_uuid dx9_media_sharing egl_event "
    "egl_image expect_assume extended_async_copies extended_bit_ops extended_versioning external_memory "
    "external_memory_android_hardware_buffer external_memory_dma_buf external_memory_dx "
    "external_memory_opaque_fd external_memory_win32 external_semaphore external_semaphore_dx_fence "
    "external_semaphore_opaque_fd external_semaphore_sync_fd external_semaphore_win32 fp16 fp64 "
    "gl_depth_images gl_event gl_msaa_sharing gl_sharing global_int32_base_atomics "
    "global_int32_extended_atomics icd icd_unloadable il_program image2d_from_buffer initialize_memory "
    "int64_base_atomics int64_extended_atomics integer_dot_product kernel_clock local_int32_base_atomics "
    "local_int32_extended_atomics mipmap_image mipmap_image_writes pci_bus_info priority_hints "
    "select_fprounding_mode semaphore spir spirv_extended_debug_info spirv_linkonce_odr "
    "spirv_no_integer_wrap_decoration spirv_queries srgb_image_writes subgroup_ballot "
    "subgroup_clustered_reduce subgroup_extended_types subgroup_named_barrier "
    "subgroup_non_uniform_arithmetic subgroup_non_uniform_vote subgroup_rotate subgroup_shuffle "
    "subgroup_shuffle_relative subgroups suggested_local_work_size terminate_context throttle_hints "
    "unified_svm work_group_uniform_arithmetic";

/// What follows `cl_` in the names of others' extensions.
constexpr std::string_view extension_vendors =
    "altera amd apple arm clang codeplay exp ext huawei ibm img intel loader mesa nv oclgrind pocl qcom viv "
    "xilinx";

void warn_if_unlisted(std::string_view name, const Location& where, Diagnostics& warnings) {
  const std::string vendor = lower_case(split(name, '_')[1]);
  if (std::ranges::count(split(extension_vendors, ' '), vendor) > 0) return;
  std::vector<std::string> listed;
  for (const std::string_view each : split(khronos_extensions, ' '))
    listed.push_back(fmt::format("cl_khr_{}", each));
  if (std::ranges::find(listed, name) != listed.end()) return;
  const std::string message =
      vendor == "khr"
          ? fmt::format("Khronos lists no extension '{}'", name)
          : fmt::format("'{}' is not declared, so it is taken for an extension, and '{}' is no known vendor",
                        name, vendor);
  warnings.warn(where, message + suggestion(name, listed));
}

}  // namespace

Number fact_of(const DeviceInfo* device, std::string_view name, const Location& where) {
  static const DeviceInfo unknown;
  const DeviceInfo& info = device != nullptr ? *device : unknown;
  const auto count = [](uint64_t value) { return Number::of_long(static_cast<int64_t>(value)); };
  const std::pair<std::string_view, Number> facts[] = {
      {"compute_units", count(info.compute_units)},
      {"max_work_group_size", count(info.max_work_group_size)},
      {"local_memory", count(info.local_memory)},
      {"global_memory", count(info.global_memory)},
      {"max_allocation", count(info.max_allocation)},
      {"alignment", count(info.alignment)},
      {"sub_group_size", count(info.sub_group_size)},
      {"c_version", count(info.c_version)},
      {"is_gpu", Number::of_bool(info.is_gpu)},
      {"is_cpu", Number::of_bool(info.is_cpu)},
      {"is_cuda", Number::of_bool(info.backend == Backend::cuda)},
      {"max_shared_bytes",
       count(info.backend == Backend::cuda && info.cuda ? info.cuda->max_shared_bytes : 0)},
      {"images", Number::of_bool(info.images)},
  };
  std::vector<std::string> names = {"name", "vendor", "driver"};
  for (const auto& [key, value] : facts) {
    if (key == name && device == nullptr) throw Unresolved();
    if (key == name) return value;
    names.emplace_back(key);
  }
  fail_input(where, fmt::format("a device has no '{}'{}", name, suggestion(name, names)),
             {"it has " + join(names, ", ")});
}

std::optional<std::string> text_fact_of(const DeviceInfo* device, std::string_view name) {
  const auto text = name == "device.name"     ? &DeviceInfo::name
                    : name == "device.vendor" ? &DeviceInfo::vendor
                    : name == "device.driver" ? &DeviceInfo::driver
                                              : nullptr;
  if (text == nullptr) return std::nullopt;
  if (device == nullptr) throw Unresolved();
  return device->*text;
}

std::optional<bool> has_extension(const DeviceInfo* device, std::string_view name, const Location& where,
                                  Diagnostics& warnings) {
  if (!name.starts_with("cl_") && !name.starts_with("__opencl_c_")) return std::nullopt;
  if (device != nullptr && device->extensions.contains(name)) return true;
  if (name.starts_with("cl_")) warn_if_unlisted(name, where, warnings);
  if (device == nullptr) throw Unresolved();
  return false;
}

}  // namespace clpipe::core
