// Work that must not be done, and what happens when the device fails.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "execute/harness.hpp"
#include "memory/range_set.hpp"

namespace clpipe::core {
namespace {

using Call = RecordingDevice::Command::Kind;

const std::string two_buffers =
    "memory: {a: {type: uint, shape: 256, init: 0}, b: {type: uint, shape: 256, init: 0}}\n";

std::vector<size_t> queues_of_launches(const Rig& rig) {
  std::vector<size_t> queues;
  for (const auto& command : rig.device.log) {
    if (command.kind == Call::launch) queues.push_back(command.queue);
  }
  return queues;
}

TEST_CASE("a chain of kernels and copies moves data only at its ends") {
  Rig rig;
  const CaseResult result = rig.run(R"(
memory:
  a: {type: uint, shape: 128, init: i}
  b: {type: uint, shape: 128, init: 0}
  c: {type: uint, shape: 128}
steps: [{run: mix, args: [a, b]}, {copy: b, to: c}, {run: bump, args: [c, 1]}]
verify: [{buffer: c, equals: 5 * i + 1}]
)");
  CHECK(result.status == Status::passed);
  CHECK(rig.device.counts.uploads == 1);
  CHECK(rig.device.counts.downloads == 1);
  CHECK(result.counts.bytes_to_device == 512);
  CHECK(result.counts.bytes_to_host == 512);
}

TEST_CASE("a device that shares the host's memory gets no transfer") {
  Rig rig(true);
  const CaseResult result = rig.run(
      two_buffers + "steps: [{fill: a, with: i}, {run: mix, args: [a, b]}]\nverify: [assert: 'b[9] == 9']");
  CHECK(result.status == Status::passed);
  CHECK(rig.device.counts.uploads + rig.device.counts.downloads == 0);
}

TEST_CASE("reading one element moves one element, once") {
  Rig rig;
  const CaseResult result =
      rig.run(two_buffers + "steps: [{run: bump, args: [a, 1]}, set: {x: 'a[5]'}, set: {y: 'a[5] + x'}]");
  CHECK(result.counts.bytes_to_host == 4);
}

TEST_CASE("only a buffer that initial() names is copied") {
  Rig rig;
  const CaseResult result = rig.run(two_buffers + R"(
steps: [{run: bump, args: [a, 1]}, {run: bump, args: [b, 2]}, swap: [a, b]]
verify: [assert: 'initial(a)[0] == 0 and a[0] == 2']
)");
  CHECK(result.status == Status::passed);
  CHECK(rig.count(Call::copy) == 1);
}

TEST_CASE("a launch sets only the arguments that changed") {
  Rig rig;
  rig.run(two_buffers + "steps: [{loop: 10, as: t, steps: [{run: bump, args: [a, t / 5]}]}]");
  CHECK(rig.device.counts.arguments_set == 3);
}

TEST_CASE("independent streams are submitted turn by turn, and dependent ones in order") {
  const auto with = [](const std::string& second) {
    Rig rig;
    rig.run(two_buffers + "streams:\n  one: [{loop: 3, steps: [{run: bump, args: ['a[:128]', 1]}]}]\n" +
            "  two: [{loop: 3, steps: [{run: bump, args: ['" + second + "', 1]}]}]");
    return std::pair(queues_of_launches(rig), rig.count(Call::wait));
  };
  const std::vector<size_t> in_turn{1, 2, 1, 2, 1, 2};
  CHECK(with("b") == std::pair(in_turn, size_t{0}));
  CHECK(with("a[128:]") == std::pair(in_turn, size_t{0}));
  CHECK(with("a") == std::pair(std::vector<size_t>{1, 1, 1, 2, 2, 2}, size_t{1}));
}

TEST_CASE("streams do not overlap in a program that has variables of its own") {
  Rig rig;
  rig.device.programs_have_variables = true;
  rig.run(two_buffers + "streams: {one: [{run: bump, args: [a, 1]}], two: [{run: bump, args: [b, 1]}]}");
  CHECK(queues_of_launches(rig) == std::vector<size_t>{0, 0});
}

TEST_CASE("a loop that records_event a later stream makes one event, not one a launch") {
  Rig rig;
  rig.run(
      two_buffers +
      "streams:\n  one: [{loop: 50, steps: [{run: bump, args: [a, 1]}]}]\n  two: [{run: mix, args: [a, b]}]");
  CHECK(std::ranges::count(rig.device.log, true, &RecordingDevice::Command::made_event) == 1);
  CHECK(rig.count(Call::wait) == 1);
}

TEST_CASE("the work in flight is bounded") {
  Rig rig;
  rig.run(two_buffers + "steps: [{loop: 10000, steps: [{run: bump, global: 1, args: [a, 1]}]}]");
  size_t finished = 0;
  size_t most = 0;
  for (size_t at = 0; at < rig.device.log.size(); ++at) {
    const auto& command = rig.device.log[at];
    if (command.kind == Call::host_wait) finished = command.awaited.value_or(0);
    most = std::max(most, at - finished);
  }
  CHECK(most < 2100);
}

TEST_CASE("a later stream's error waits for the earlier stream, and stops the streams after it") {
  Rig rig;
  const CaseResult result = rig.run(two_buffers + R"(
streams:
  one: [{loop: 3, as: t, steps: [{run: bump, args: [a, 1]}, print: 'one ${t}']}]
  two: [{loop: [0], as: u, steps: [set: {x: 1 / u}]}]
  three: [print: three]
)");
  CHECK(result.status == Status::error);
  CHECK(rig.prints.lines == std::vector<std::string>{"one 0", "one 1", "one 2"});
}

TEST_CASE("a big-endian device is refused by name") {
  Rig rig;
  rig.device.settings.little_endian = false;
  rig.device.settings.name = "Old Iron";
  const CaseResult result = rig.run(two_buffers + "verify: [{buffer: a, equals: 0}]");
  CHECK(result.status == Status::error);
  CHECK(result.fault == Fault::run);
  CHECK(result.message == "Old Iron is big-endian, and clpipe lays data out only for little-endian devices");
}

TEST_CASE("whichever device call fails, the case is an error") {
  const bool shared = GENERATE(false, true);
  const std::string text = two_buffers + R"(
steps:
  - {fill: "a[3:9]", with: i}
  - loop: 2
    until: b[4] > 1000
    streams:
      one: [{run: bump, args: [a, 1]}, {run: bump, args: ["a[128:]", 1]}]
      two: [{run: mix, args: [a, b]}, {run: bump, args: [b, 0]}, {copy: "a[:2]", to: "b[:2]"}]
verify: [assert: "initial(a)[0] == 0", {buffer: "b[0:2]", equals: 6}]
)";
  Rig whole(shared);
  size_t calls = 0;
  {
    Instance instance(case_of(text), whole.runtime, {}, whole.prints);
    REQUIRE((instance.initialise() && instance.run_steps() && instance.verify()));
    REQUIRE(instance.result().status == Status::passed);
    calls = whole.device.counts.calls;
  }
  REQUIRE(calls > 20);
  for (size_t call = 1; call <= calls; ++call) {
    Rig rig(shared);
    rig.device.failing_call = call;
    const CaseResult result = rig.run(text);
    CAPTURE(shared, call, result.message);
    CHECK(result.status == Status::error);
    CHECK(result.fault == Fault::driver);
    CHECK(result.messages.size() == 1);
  }
}

TEST_CASE("a RangeSet joins and cuts ranges") {
  RangeSet set;
  set.add({10, 20});
  set.add({30, 40});
  set.add({20, 25});
  CHECK(set.within({0, 100}) == std::vector<Range>{{10, 25}, {30, 40}});
  set.remove({12, 14});
  set.remove({24, 35});
  CHECK(set.within({11, 38}) == std::vector<Range>{{11, 12}, {14, 24}, {35, 38}});
  set.add({0, 50});
  CHECK(set.within({0, 100}) == std::vector<Range>{{0, 50}});
  set.remove({0, 50});
  CHECK(set.empty());
}

}  // namespace
}  // namespace clpipe::core
