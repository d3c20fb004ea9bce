#include "execute/look_ahead.hpp"

#include "execute/harness.hpp"

namespace clpipe::core {
namespace {

const std::string bumped = R"(
memory: {a: {type: uint, shape: 128, init: n}}
steps: [{run: bump, args: [a, 1]}]
verify: [{buffer: a, equals: 16}]
)";

struct TurnLog final : Observer {
  void on_phase(Phase /*phase*/) override { ++phases; }
  void on_timeout(double seconds) override { timeout = seconds; }

  size_t phases = 0;
  double timeout = 0;
};

/// The test kernels have been built, and the last case was quick.
struct WarmRig : Rig {
  WarmRig() {
    REQUIRE(run("params: {n: 3}" + bumped).status == Status::passed);
    ahead.note({});
    device.counts = {};
  }

  void prepare(const std::string& text) {
    const Case next = case_of(text);
    ahead.prepare([&] { return Case(next); }, runtime, {}, turns);
  }

  LookAhead ahead;
  TurnLog turns;
};

TEST_CASE("a case that is bound ahead touches nothing, and is not heard of until its turn") {
  WarmRig rig;
  const int n = GENERATE(3, 4);
  rig.prepare("timeout: 7\nparams: {n: " + std::to_string(n) + "}" + bumped);
  CHECK(rig.device.counts.calls == 0);
  CHECK(rig.turns.phases == 0);
  CHECK(rig.turns.timeout == 0);
  std::unique_ptr<Instance> ready = rig.ahead.take();
  REQUIRE(ready);
  CHECK(rig.turns.timeout == 7);
  CHECK(run_case(std::move(ready)).status == (n == 3 ? Status::passed : Status::failed));
  CHECK(rig.turns.phases > 0);
  CHECK_FALSE(rig.ahead.take());
}

TEST_CASE("a build, a file or a long evaluation waits for the case's own turn") {
  const std::string text = GENERATE(
      "constants: {n: 3}" + bumped, "params: {n: sum(1 for k in range(3))}" + bumped,
      std::string("params: {n: 'a[0]'}\nmemory: {a: {type: uint, shape: 4, init: 3}}\nverify: [assert: n]"),
      std::string("memory: {a: {type: uint, init: {file: absent.csv}}}\nverify: [assert: 'a[0]']"));
  CAPTURE(text);
  WarmRig rig;
  rig.prepare(text);
  CHECK_FALSE(rig.ahead.take());
  CHECK(rig.device.counts.calls == 0);
  CHECK(rig.run(text).status == (text.find("absent") == std::string::npos ? Status::passed : Status::error));
}

TEST_CASE("nothing is bound ahead after a case that was slow to bind") {
  WarmRig rig;
  rig.ahead.note({.seconds = {.build = 0.01}});
  rig.prepare("params: {n: 3}" + bumped);
  CHECK_FALSE(rig.ahead.take());
}

}  // namespace
}  // namespace clpipe::core
