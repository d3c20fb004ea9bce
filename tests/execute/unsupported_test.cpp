// A kernel that the back end cannot run skips its case.

#include <string>

#include "execute/harness.hpp"

namespace clpipe::core {
namespace {

CaseResult run_with_unsupported_kernel(const std::string& first_step) {
  Rig rig;
  rig.device.add_kernel("blend(const uint* src, uint* dst)", [](const RecordingDevice::Launch& /*launch*/) {
    fail_unsupported({}, "no images here");
  });
  return rig.run(
      "memory: {a: {type: uint, shape: 128, init: 1}, b: {type: uint, shape: 128, init: 1}}\nsteps: [" +
      first_step + ", {run: mix, args: [a, b]}]\n");
}

TEST_CASE("an unsupported kernel skips its case, with the reason") {
  const CaseResult result = run_with_unsupported_kernel("{verify: [assert: 1 < 2]}");
  CHECK(result.status == Status::skipped);
  CHECK(result.message == "no images here");
}

TEST_CASE("an unsupported kernel does not hide a check that has failed") {
  CHECK(run_with_unsupported_kernel("{verify: [assert: 1 > 2]}").status == Status::error);
}

}  // namespace
}  // namespace clpipe::core
