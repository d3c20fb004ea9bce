// Loops that are replayed as graphs compute what plain launches would.

#include "execute/one_rule.hpp"
#include "execute/replaying_device.hpp"

namespace clpipe::core {
namespace {

ReplayingDevice::Counts counts_of_replay(const std::string& steps_and_checks) {
  Rig rig;
  ReplayingDevice device(rig.device, {});
  Runtime runtime(device, false);
  const CaseResult result = run_case(
      case_of("memory: {a: {type: uint, shape: 128, init: 0}, b: {type: uint, shape: 128, init: 0}}\n" +
              steps_and_checks),
      runtime, {}, rig.prints);
  INFO(result.message);
  REQUIRE(result.status == Status::passed);
  return device.counts;
}

TEST_CASE("random programs keep their results and their order when every batch is a graph") {
  ReplayingDevice::Counts total;
  for (uint32_t seed = 0; seed < 120; ++seed) {
    const RandomProgram program = make_random_program(seed, seed % 4 == 0, 4);
    CAPTURE(seed, program.text);
    Rig rig;
    ReplayingDevice device(rig.device, {.warm_up = seed % 3,
                                        .least_passes = 1,
                                        .least_launches = 0,
                                        .outer_batch = 1 + seed % 7,
                                        .inner_batch = 5,
                                        .longest_batch = 11,
                                        .sightings = 1 + seed % 2,
                                        .most_shapes = 6});
    Runtime runtime(device, false);
    require_model_results(program, runtime);
    // This check takes time with the square of the log's length.
    if (rig.device.log.size() < 400) REQUIRE_FALSE(has_race(rig.device.log));
    total.graph_launches += device.counts.graph_launches;
    total.updates += device.counts.updates;
  }
  CHECK(total.graph_launches > 500);
  CHECK(total.updates > 100);
}

TEST_CASE("a long loop becomes one graph, and a short one none") {
  const auto counts = counts_of_replay(
      "steps: [{loop: 3000, steps: [{run: bump, args: [a, 0]}]}]\nverify: [{buffer: a, equals: 0}]");
  CHECK(counts.graphs == 1);
  CHECK(counts.updates == 0);
  CHECK(counts.plain_launches < 600);
  CHECK(
      counts_of_replay("steps: [{loop: 100, steps: [{run: bump, args: [a, 0]}, {run: bump, args: [b, 0]}]}]")
          .graphs == 0);
}

TEST_CASE("a loop with streams, a swap and its variable takes two graphs in turn") {
  const auto counts = counts_of_replay(R"(
steps:
  - loop: 1500
    as: t
    streams:
      producer: [{run: bump, args: [a, t]}, {swap: [a, b]}]
      consumer: [{run: mix, args: [b, a]}]
)");
  CHECK(counts.graphs == 2);
  CHECK(counts.updates > 1000);
}

TEST_CASE("a loop that reads an element in each pass replays that pass, and stops where it should") {
  const auto counts = counts_of_replay(R"(
steps:
  - {loop: 5000, as: t, until: "a[0] == 1", steps: [{fill: a, with: 0}, {run: bump, args: [a, t == 199]}, {set: {last: t}}]}
verify: [assert: last == 199]
)");
  CHECK(counts.graph_launches > 150);
}

}  // namespace
}  // namespace clpipe::core
