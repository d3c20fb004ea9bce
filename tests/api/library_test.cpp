#include <clpipe/clpipe.hpp>
#include <cmath>
#include <thread>

#include "api/device_state.hpp"
#include "support/catch.hpp"
#include "support/recording_device.hpp"
#include "support/scratch.hpp"

namespace clpipe {
namespace {

using Floats = std::vector<float>;

const std::string source = R"(
__kernel void bump(__global float* a, float by) { a[get_global_id(0)] += by; }
__kernel void move(__global const float* src, __global float* dst) { dst[get_global_id(0)] = src[get_global_id(0)]; }
__kernel void lanes(__global int* out, __local int* spare, __global int* none, uchar2 v) { out[0] = v.x * 10 + v.y + (none == 0); }
)";

const std::string bumping = R"(
params: {passes: 1, by: 1}
memory: {a: {type: float, shape: 3, init: 0}}
kernels:
  bump:
    source: "__kernel void bump(__global float* a, float by) { a[get_global_id(0)] += by; }"
    global: 3
steps:
  - {loop: passes, steps: [run: bump]}
  - print: first is ${a[0]}
  - record: {total: sum(a)}
verify: [{buffer: a, equals: initial(a) + passes, name: grew}]
)";

struct Recorded {
  Recorded() {
    using Call = core::RecordingDevice::Launch;
    recorder->add_kernel("bump(float* a, float by)", [](const Call& call) {
      for (float& a : call.buffer<float>(0)) a += call.value<float>(1);
    });
    recorder->add_kernel("move(const float* src, float* dst)", [](const Call& call) {
      std::ranges::copy(call.buffer<float>(0), call.buffer<float>(1).begin());
    });
  }

  std::shared_ptr<core::RecordingDevice> recorder = std::make_shared<core::RecordingDevice>();
  Device device{std::make_shared<detail::DeviceState>(recorder, false)};
};

template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.diagnostics().at(0).message;
  }
  return "no error";
}

Floats values_of(const Array<float>& array) { return {array.read().begin(), array.read().end()}; }

TEST_CASE("a pipeline takes params and inputs, and gives buffers and checks") {
  Pipeline pipeline = Pipeline::from_text(bumping);
  const Result result = pipeline.set("passes", 4).input("a", std::vector{1, 2, 3}).run();
  CHECK(result.passed());
  CHECK(result.launches == 4);
  CHECK(result.output == "first is 5\n");
  CHECK(result.records.at("total") == 18);
  CHECK(pipeline.read<float>("a") == Floats{5, 6, 7});
  CHECK(pipeline.read<uint8_t>("a") == std::vector<uint8_t>{5, 6, 7});

  const Result wrong = pipeline.set("by", 0.5).run();
  CHECK(wrong.status == Status::failed);
  CHECK(wrong.checks.at(0).name == "grew");
  CHECK(wrong.checks.at(0).mismatches == 3);
}

TEST_CASE("once and then eight times equals nine") {
  const Device device;
  Pipeline kept = Pipeline::from_text(bumping);
  CHECK(kept.use(device).run().passed());
  for (int again = 0; again < 8; ++again) CHECK(kept.run_again().passed());
  Pipeline nine = Pipeline::from_text(bumping);
  CHECK(nine.use(device).set("passes", 9).run().passed());
  CHECK(kept.read<float>("a") == Floats{9, 9, 9});
  CHECK(nine.read<float>("a") == Floats{9, 9, 9});
  kept.run();
  CHECK(kept.read<float>("a") == Floats{1, 1, 1});
}

TEST_CASE("a pipeline's mistakes are exceptions that carry their places") {
  try {
    Pipeline::from_text("memory:\n  a: {type: float, shpae: 3}\nverify: [assert: true]");
    FAIL("no error");
  } catch (const Error& error) {
    CHECK(error.kind() == Error::Kind::input);
    CHECK(error.diagnostics().at(0).line == 2);
    CHECK(error.diagnostics().at(0).column == 20);
    CHECK(std::string(error.what()).starts_with("<text>:2:20: error: "));
  }
  const Recorded recorded;
  Pipeline pipeline = Pipeline::from_text(bumping);
  pipeline.use(recorded.device);
  CHECK(refusal_of([&] { pipeline.read<float>("a"); }) == "'a' can be read only after a run");
  CHECK(refusal_of([&] { pipeline.set("pases", 1); }) ==
        "the pipeline declares no 'pases' to set; did you mean 'passes'?");
  CHECK(refusal_of([&] { pipeline.input("a", Floats{1, 2}).run(); }) ==
        "the input for 'a' has 2 values, but float of shape [3] takes 3");
  pipeline.input("a", Floats{0.5, 0, 0}).run();
  CHECK(refusal_of([&] { pipeline.read<int>("a"); }).starts_with("'a': 1.5 does not fit int"));
  CHECK(refusal_of([] { Pipeline::from_text("timeout: 5\nverify: [assert: true]"); }) ==
        "the library runs a pipeline in this process, and so cannot keep a 'timeout'");
}

TEST_CASE("a file's documents go by name, and its sweep is not used") {
  const core::Scratch scratch;
  const auto path = scratch.write(
      "p.yaml",
      "params: {n: 1}\nverify: [assert: n == 1]\nsweep: {n: [2, 3]}\n---\nverify: [assert: false]\n");
  const Recorded recorded;
  CHECK(refusal_of([&] { Pipeline::from_file(path); }) == "name one of the file's pipelines: p#1, p#2");
  CHECK(Pipeline::from_file(path, "p#1").use(recorded.device).run().passed());
  CHECK_FALSE(Pipeline::from_file(path, "p#2").use(recorded.device).run().passed());
}

TEST_CASE("copying a to b to c and reading c costs one upload and one download") {
  const Recorded recorded;
  const core::RecordingDevice::Counts& counts = recorded.recorder->counts;
  Kernel move = Kernel::from_text(recorded.device, source, "move");
  const Array<float> a(recorded.device, Floats{1, 2, 3});
  Array<float> b(recorded.device, 3);
  Array<float> c(recorded.device, Floats{7, 7, 7});
  move(3, in(a), out(b));
  move(3, in(b), out(c));
  CHECK(values_of(c) == Floats{1, 2, 3});
  CHECK(values_of(a) == Floats{1, 2, 3});
  CHECK(counts.uploads == 1);
  CHECK(counts.downloads == 1);

  move(3, in(a), out(b));
  b.edit()[1] = 20;
  move(3, in(b), out(c));
  CHECK(values_of(c) == Floats{1, 20, 3});
  CHECK(counts.uploads == 2);
  CHECK(counts.downloads == 3);
}

TEST_CASE("a kernel is called like a function on a real driver") {
  const Device device;
  Kernel bump = Kernel::from_text(device, source, "bump");
  Array<float> a(device, Floats{1, 2, 3, 4});
  bump({{4}, {2}}, inout(a), 0.5);
  a.edit()[0] = 10;
  bump(4, inout(a), 1);
  CHECK(values_of(a) == Floats{11, 3.5, 4.5, 5.5});
  CHECK(std::isnan(Array<float>(device, 1).read()[0]));

  Kernel lanes = Kernel::from_text(device, source, "lanes");
  Array<int> found(device, 1);
  lanes(1, out(found), local(4), nullptr, std::array{4, 1});
  CHECK(found.read()[0] == 42);

  CHECK(refusal_of([&] { bump(4, inout(a)); }) == "kernel 'bump' takes 2 arguments, but was given 1");
  CHECK(refusal_of([&] { bump(1, inout(found), 1); }) ==
        "parameter 'a' points to float, but the array holds int");
  CHECK(refusal_of([&] { bump({{4}, {3}}, inout(a), 1); }) ==
        "the global size 4 is not a multiple of the local size 3");
  CHECK(refusal_of([&] {
          lanes(1, out(found), local(4), nullptr, 300);
        }).starts_with("parameter 'v': 300 does not fit uchar"));
  CHECK(refusal_of([&] { Kernel::from_text(device, source, "move")(4, out(a), out(a)); }) ==
        "parameter 'src' is read-only, so it takes in(array)");
  CHECK(refusal_of([&] { Kernel::from_text(device, source, "bmup"); }) ==
        "the source has no kernel 'bmup'; did you mean 'bump'?");
}

TEST_CASE("one array for two restrict parameters is refused if one of them is written") {
  const Device device;
  Array<float> a(device, Floats{1, 2});
  Kernel shift = Kernel::from_text(
      device,
      "__kernel void shift(__global const float* restrict from, __global float* to) { to[0] = from[1]; }",
      "shift");
  CHECK(refusal_of([&] { shift(1, in(a), inout(a)); }).ends_with("since one is declared restrict"));
}

TEST_CASE("a kernel file that is edited is built again") {
  const core::Scratch scratch;
  const Device device;
  Array<int> found(device, 1);
  const auto path =
      scratch.write("k.cl", "#include \"value.h\"\n__kernel void put(__global int* out) { out[0] = VALUE; }");
  CHECK(refusal_of([&] { Kernel::from_file(device, path, "put"); }).starts_with("cannot find 'value.h'"));
  for (const int value : {1, 2}) {
    scratch.write("value.h", "#define VALUE " + std::to_string(value));
    Kernel::from_file(device, path, "put")(1, out(found));
    CHECK(found.read()[0] == value);
  }
}

TEST_CASE("separate instances work from separate threads", "[threads]") {
  std::array<Floats, 4> found;
  {
    std::vector<std::jthread> threads;
    for (size_t k = 0; k < found.size(); ++k) {
      threads.emplace_back([k, &found] {
        const Recorded recorded;
        Pipeline pipeline = Pipeline::from_text(bumping);
        pipeline.use(recorded.device).set("passes", k).run();
        for (int again = 0; again < 19; ++again) pipeline.run_again();
        Array<float> a(recorded.device, pipeline.read<float>("a"));
        Kernel::from_text(recorded.device, source, "bump")(3, inout(a), 1);
        found.at(k) = values_of(a);
      });
    }
  }
  for (size_t k = 0; k < found.size(); ++k)
    CHECK(found.at(k) == Floats(3, 20.0F * static_cast<float>(k) + 1));
}

}  // namespace
}  // namespace clpipe
