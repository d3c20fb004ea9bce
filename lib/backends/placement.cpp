#include "backends/placement.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "bind/possible_launches.hpp"
#include "program/language.hpp"

#include <cstdlib>

namespace clpipe::core {

Backend parse_backend(std::string_view word, std::string_view origin) {
  const std::string lower = lower_case(trim(word));
  if (lower != "opencl" && lower != "cuda")
    fail_input({}, fmt::format("{} takes opencl or cuda, not '{}'", origin, word));
  return lower == "cuda" ? Backend::cuda : Backend::opencl;
}

std::optional<Backend> asked_or_preset(std::optional<Backend> asked) {
  const char* const preset = std::getenv("CLPIPE_BACKEND");
  return asked || preset == nullptr || *preset == '\0' ? asked : parse_backend(preset, "CLPIPE_BACKEND");
}

Placement::Placement(const std::vector<DeviceInfo>& devices, size_t chosen, const Request& request)
    : asked(asked_or_preset(request.asked)) {
  const DeviceInfo& device = devices.at(chosen);
  if (device.backend == Backend::opencl) opencl = device;
  std::vector<const DeviceInfo*> candidates;
  const std::string spec = lower_case(trim(request.spec));
  for (const DeviceInfo& each : devices) {
    const bool fits = device.cuda || (!spec.empty() && spec != "gpu") ? &each == &device : !each.problem;
    if (fits && each.cuda) candidates.push_back(&each);
  }
  if (!candidates.empty()) cuda = seen_by_cuda(*candidates[request.local_rank % candidates.size()]);
  if (!opencl) absence = fmt::format("the case needs OpenCL, and '{}' has no OpenCL driver", device.name);
  if (!cuda)
    absence = "the case needs CUDA, and " +
              request.why_no_cuda.value_or(fmt::format("'{}' is not a CUDA device", device.name));
}

Backend Placement::backend_of(const Case& chosen, TimeLimit* limit) const {
  const Backend usual = asked.value_or(chosen.pipeline->backend.value_or(Backend::opencl));
  if (usual == Backend::cuda) return usual;
  try {
    return launches_cuda_cpp(chosen, opencl || cuda ? &nearest_to(usual) : nullptr, limit) ? Backend::cuda
                                                                                           : usual;
  } catch (const Error&) {
    // The case meets that error again when it runs, and reports it.
    return usual;
  }
}

Backend Placement::backend_of(const std::shared_ptr<const Pipeline>& pipeline, TimeLimit* limit) const {
  return backend_of(Case{pipeline, pipeline->name}, limit);
}

Backend Placement::backend_of(const ProgramSpec& source) const {
  return source_language_of(source) == SourceLanguage::cuda ? Backend::cuda : asked.value_or(Backend::opencl);
}

const DeviceInfo& Placement::device_for(Backend backend) const {
  if (!has(backend)) throw Error(Fault::run, {.message = absence, .cause = Cause::unsupported});
  return nearest_to(backend);
}

}  // namespace clpipe::core
