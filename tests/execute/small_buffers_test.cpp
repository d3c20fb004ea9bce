// A tiny case waits for the device once.

#include <algorithm>

#include "execute/harness.hpp"
#include "execute/workspace.hpp"

namespace clpipe::core {
namespace {

const std::string tiny_case = R"(
memory:
  a: {type: uint, shape: 128, init: i}
  b: {type: uint, shape: 128, init: 3 * i}
  spare: {type: uint, shape: 128, init: 2 * i}
steps: [{run: bump, args: [spare, 1]}, {run: mix, args: [a, b]}, swap: [a, b], {run: bump, args: [a, 1]}]
verify: [{buffer: a, equals: 50 * b + 1}, assert: 'a[3] == 151']
)";

size_t host_waits(const Rig& rig) {
  return std::ranges::count_if(rig.device.log, &RecordingDevice::Command::blocks_host);
}

TEST_CASE("small buffers are made with their contents, and read back in the wait that ends the steps") {
  const bool shared = GENERATE(false, true);
  Rig rig(shared, 512);
  const CaseResult result = rig.run(tiny_case);
  CHECK(result.status == Status::passed);
  CHECK(rig.device.log.size() == 4);
  CHECK(host_waits(rig) == 1);
  CHECK(result.counts.bytes_to_device == (shared ? 0 : 1536));
  CHECK(result.counts.bytes_to_host == (shared ? 0 : 1024));
}

TEST_CASE("shared memory that was read in place is mapped to be set, and after the device's next turn") {
  Rig rig(true, 512);
  Instance instance(case_of(tiny_case), rig.runtime, {}, rig.prints);
  REQUIRE((instance.initialise() && instance.run_steps()));
  const auto maps = [&] {
    return std::ranges::count(rig.device.log, RecordingDevice::Command::Kind::map,
                              &RecordingDevice::Command::kind);
  };
  Storage& set = instance.workspace()->storage({0});
  Storage& lent = instance.workspace()->storage({1});
  set.read(set.all());
  lent.read(lent.all());
  CHECK(maps() == 0);
  set.modify({0, 4});
  CHECK(maps() == 1);
  lent.send();
  lent.read(lent.all());
  CHECK(maps() == 2);
}

TEST_CASE("a buffer one byte past small is read only when a check asks") {
  Rig rig(false, 511);
  CHECK(rig.run(tiny_case).status == Status::passed);
  CHECK(host_waits(rig) > 3);
}

TEST_CASE("an early read sees what a kernel wrote through a const pointer") {
  Rig rig(false, 512);
  rig.device.add_kernel("blend(const uint* src, uint* dst)",
                        [](const RecordingDevice::Launch& launch) { launch.buffer<uint32_t>(0)[7] = 99; });
  const CaseResult result = rig.run(R"(
memory: {a: {type: uint, shape: 128, init: i}, b: {type: uint, shape: 128, init: 3 * i}}
steps: [{run: mix, args: [a, b]}]
verify: [{buffer: a, equals: i}]
)");
  REQUIRE(result.status == Status::failed);
  CHECK(result.checks.at(0).first.at(0).index == 7);
  CHECK(host_waits(rig) == 1);
}

TEST_CASE("an early read keeps what the host has set since, and leaves the rest to the checks") {
  std::string memory = "memory:\n";
  std::string steps = "steps:\n";
  std::string checks = "verify:\n";
  for (char name = 'm'; name <= 'z'; ++name) {
    memory += std::string("  ") + name + ": {type: uint, shape: 128, init: 1}\n";
    steps +=
        std::string("  - {run: bump, args: [") + name + ", 2]}\n  - {fill: '" + name + "[4:6]', with: i}\n";
    checks += std::string("  - {buffer: '") + name + "[:8]', equals: i if i / 2 == 2 else 7}\n";
    checks += std::string("  - assert: " + std::string(1, name) + "[127] == 7\n");
  }
  Rig rig(GENERATE(false, true), 512);
  const CaseResult result = rig.run(memory + steps + checks);
  CAPTURE(result.message);
  CHECK(result.status == Status::passed);
}

TEST_CASE("steps that are being measured are not joined with reads") {
  Rig rig(false, 512);
  Instance instance(case_of(tiny_case), rig.runtime,
                    GENERATE(RunOptions{.trace = true}, RunOptions{.timing = true}), rig.prints);
  REQUIRE((instance.initialise() && instance.run_steps()));
  CHECK(rig.device.counts.downloads == 0);
  CHECK(instance.verify());
  CHECK(instance.result().status == Status::passed);
}

TEST_CASE("whichever device call of a tiny case fails, it is an error") {
  Rig whole(false, 512);
  REQUIRE(whole.run(tiny_case).status == Status::passed);
  for (size_t call = 1; call <= whole.device.counts.calls; ++call) {
    Rig rig(false, 512);
    rig.device.failing_call = call;
    const CaseResult result = rig.run(tiny_case);
    CAPTURE(call, result.message);
    CHECK(result.status == Status::error);
    CHECK(result.fault == Fault::driver);
  }
}

}  // namespace
}  // namespace clpipe::core
