#pragma once

#include "base/time_limit.hpp"
#include "device/device_info.hpp"
#include "expand/case.hpp"
#include "source/program_spec.hpp"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clpipe::core {

/// `opencl` or `cuda`, in any letter case. Anything else is an input error that names `origin`.
Backend parse_backend(std::string_view word, std::string_view origin);
/// `asked`, or else what `CLPIPE_BACKEND` says, if it is set.
std::optional<Backend> asked_or_preset(std::optional<Backend> asked);

/// Decides which back end, and so which device, runs each case that is sent to one chosen device.
struct Placement {
  struct Request {
    /// The `--device` value that chose the device, and the rank that picks among like ones.
    std::string_view spec;
    size_t local_rank = 0;
    std::optional<Backend> asked;
    std::optional<std::string> why_no_cuda;
  };

  Placement() = default;
  /// A device that was chosen only as the default leaves CUDA's cases to the first that has CUDA.
  Placement(const std::vector<DeviceInfo>& devices, size_t chosen, const Request& request);

  /// CUDA for a case that launches CUDA C++; else what was asked for, what the file says, or OpenCL.
  Backend backend_of(const Case& chosen, TimeLimit* limit = nullptr) const;
  /// The same for a pipeline with none of its values set. Its sweep is expanded for that back end.
  Backend backend_of(const std::shared_ptr<const Pipeline>& pipeline, TimeLimit* limit = nullptr) const;
  Backend backend_of(const ProgramSpec& source) const;

  bool has(Backend backend) const { return (backend == Backend::cuda ? cuda : opencl).has_value(); }
  /// The back end's device, or the other's if it has none.
  const DeviceInfo& nearest_to(Backend backend) const {
    return (backend == Backend::cuda && cuda) || !opencl ? *cuda : *opencl;
  }
  /// A back end that has no device is a run error, with `absence` as its message.
  const DeviceInfo& device_for(Backend backend) const;

  std::optional<DeviceInfo> opencl;
  std::optional<DeviceInfo> cuda;
  /// Why a case on the back end that has no device is skipped.
  std::string absence;
  std::optional<Backend> asked;
};

void fields(auto& visit, Placement& placement) {
  visit("opencl", placement.opencl);
  visit("cuda", placement.cuda);
  visit("absence", placement.absence);
  visit("asked", placement.asked);
}

}  // namespace clpipe::core
