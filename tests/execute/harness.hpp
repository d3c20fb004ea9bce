#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "execute/instance.hpp"
#include "execute/run_case.hpp"
#include "execute/workspace.hpp"
#include "pipeline/load.hpp"
#include "support/catch.hpp"
#include "support/recording_device.hpp"

namespace clpipe::core {

/// Declares `bump` and `mix`, which `add_test_kernels` gives to a recording device too.
constexpr const char* test_kernels = R"(
x-source: &source |
  __kernel void bump(__global uint* a, uint k) { a[get_global_id(0)] = a[get_global_id(0)] * 5 + k; }
  __kernel void blend(__global const uint* src, __global uint* dst) {
    dst[get_global_id(0)] = dst[get_global_id(0)] * 3 + src[get_global_id(0)];
  }
kernels:
  bump: {source: *source, global: 128}
  mix: {source: *source, entry: blend, global: 128}
)";

inline void add_test_kernels(RecordingDevice& device) {
  device.add_kernel("bump(uint* a, uint k)", [](const RecordingDevice::Launch& launch) {
    for (uint32_t& a : launch.buffer<uint32_t>(0).first(launch.size.global[0]))
      a = a * 5 + launch.value<uint32_t>(1);
  });
  device.add_kernel("blend(const uint* src, uint* dst)", [](const RecordingDevice::Launch& launch) {
    const auto dst = launch.buffer<uint32_t>(1);
    for (size_t k = 0; k < launch.size.global[0]; ++k) dst[k] = dst[k] * 3 + launch.buffer<uint32_t>(0)[k];
  });
}

inline Case case_of(const std::string& text) {
  Diagnostics diagnostics;
  const LoadedFile file = load_text(text + test_kernels, "p.yaml", diagnostics);
  for (const Diagnostic& each : diagnostics.sorted()) FAIL(each.render());
  return {file.pipelines.at(0), "p"};
}

struct PrintLog final : StepObserver {
  void on_print(std::string_view line) override { lines.emplace_back(line); }
  std::vector<std::string> lines;
};

/// A recording device with the test kernels.
struct Rig {
  explicit Rig(bool shares_host_memory = false, size_t small_buffer = 0) {
    device.settings.small_buffer = small_buffer;
    device.settings.shares_host_memory = shares_host_memory;
    device.settings.alignment = 512;
    add_test_kernels(device);
  }

  CaseResult run(const std::string& text) { return run_case(case_of(text), runtime, {}, prints); }

  size_t count(RecordingDevice::Command::Kind kind) const {
    return std::ranges::count(device.log, kind, &RecordingDevice::Command::kind);
  }

  RecordingDevice device;
  Runtime runtime{device, false};
  PrintLog prints;
};

}  // namespace clpipe::core
