// A pipeline computes what it would if its steps ran one at a time, in file order.

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "execute/one_rule.hpp"
#include "support/chosen_device.hpp"

namespace clpipe::core {
namespace {

bool flushes_every_producer(const Log& log) {
  for (size_t at = 0; at < log.size(); ++at) {
    if (log[at].kind != Logged::Kind::wait) continue;
    const size_t producer = log[at].awaited.value_or(at);
    const bool flushed = std::any_of(&log[producer], &log[at], [&](const Logged& command) {
      return command.queue == log[producer].queue &&
             (command.kind == Logged::Kind::flush || command.blocks_host());
    });
    if (!flushed) return false;
  }
  return true;
}

TEST_CASE("random programs order every conflicting pair and flush every producer") {
  const auto [shared, small_buffer] =
      GENERATE(std::pair(false, 0), std::pair(true, 0), std::pair(false, 1 << 20), std::pair(true, 1 << 20));
  size_t waits = 0;
  for (uint32_t seed = 0; seed < 300; ++seed) {
    const RandomProgram program = make_random_program(seed, false);
    CAPTURE(seed, shared, program.text);
    Rig rig(shared, small_buffer);
    // A trace asks for the times of each command that is taken to have finished.
    require_model_results(program, rig.runtime, {.trace = seed % 5 == 0});
    REQUIRE_FALSE(has_race(rig.device.log));
    REQUIRE(flushes_every_producer(rig.device.log));
    waits += rig.count(Logged::Kind::wait);
  }
  CHECK(waits > 100);
}

TEST_CASE("independent streams never wait for each other, and their launches make no event") {
  const bool shared = GENERATE(false, true);
  for (uint32_t seed = 0; seed < 100; ++seed) {
    const RandomProgram program = make_random_program(seed, true);
    CAPTURE(seed, shared, program.text);
    Rig rig(shared);
    require_model_results(program, rig.runtime);
    REQUIRE_FALSE(has_race(rig.device.log));
    REQUIRE(rig.count(Logged::Kind::wait) == 0);
    REQUIRE(std::ranges::none_of(rig.device.log, [](const Logged& each) {
      return each.kind == Logged::Kind::launch && each.made_event;
    }));
  }
}

TEST_CASE("removing any wait or flush of a producer and a consumer is noticed") {
  Rig rig;
  const CaseResult result = rig.run(R"(
memory: {a: {type: uint, shape: 128, init: 0}, b: {type: uint, shape: 128, init: 0}}
steps:
  - loop: 3
    streams:
      producer: [{run: bump, args: [a, 1]}]
      consumer: [{run: mix, args: [a, b]}]
)");
  Log log = rig.device.log;
  CHECK(result.counts.cross_stream_waits == 5);
  CHECK(rig.count(Logged::Kind::wait) == 5);
  CHECK_FALSE(has_race(log));
  for (size_t at = 0; at < log.size(); ++at) {
    if (log[at].kind == Logged::Kind::wait) CHECK(has_race(log, at));
  }
  CHECK(flushes_every_producer(log));
  for (Logged& command : log) {
    if (command.kind == Logged::Kind::flush) command.kind = Logged::Kind::record;
  }
  CHECK_FALSE(flushes_every_producer(log));
}

TEST_CASE("random programs give a one-step-at-a-time run's results on a real driver", "[driver]") {
  const auto device = open_test_device();
  // With 0, these small buffers go the way of large ones.
  const_cast<DeviceInfo&>(device->info()).small_buffer = GENERATE(0, 1 << 20);
  Runtime runtime(*device, false);
  for (uint32_t seed = 0; seed < 400; ++seed) {
    const RandomProgram program = make_random_program(seed, seed % 4 == 0);
    CAPTURE(seed, program.text);
    require_model_results(program, runtime, {.trace = seed % 5 == 0});
  }
}

TEST_CASE("random programs in loops that are long enough to be replayed give those results too", "[driver]") {
  const auto device = open_test_device();
  if (device->info().backend != Backend::cuda) SKIP_TEST("only the CUDA back end replays loops");
  Runtime runtime(*device, false);
  for (uint32_t seed = 0; seed < 100; ++seed) {
    const RandomProgram program = make_random_program(seed, seed % 4 == 0, 400);
    CAPTURE(seed, program.text);
    require_model_results(program, runtime);
  }
}

TEST_CASE("windows that overlap and slide along a buffer outlast the parts that are kept", "[driver]") {
  const auto device = open_test_device();
  Runtime runtime(*device, false);
  StepObserver silent;
  const CaseResult result = run_case(case_of(R"(
params: {row: max(device.alignment / 4, 128)}
memory:
  a: {type: uint, shape: 602 * row, init: 0}
  b: {type: uint, shape: 2 * row, init: 0}
steps:
  - loop: 600
    as: t
    steps:
      - {run: bump, args: ["a[t * row : (t + 2) * row]", t]}
      - {run: mix, args: ["a[:row]", "b[row:]"]}
verify:
  - {buffer: a, equals: i / row if i % row < 128 and i < 600 * row else 0}
  - {buffer: b, equals: 0}
)"),
                                     runtime, {}, silent);
  CAPTURE(result.message);
  CHECK(result.status == Status::passed);
}

}  // namespace
}  // namespace clpipe::core
