#include <algorithm>
#include <chrono>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "device/choose.hpp"
#include "opencl/fixture.hpp"
#include "opencl/status.hpp"

namespace clpipe::core {
namespace {

std::vector<int> counting(size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

/// Adds 100 to each element.
struct Bump {
  explicit Bump(OpenDevice& open)
      : program(open.build(spec_of_text("kernel void bump(global int* a, local int* spare) {\n"
                                        "  local volatile int own[64];\n"
                                        "  own[get_local_id(0) % 64] = 100;\n"
                                        "  a[get_global_id(0)] += own[get_local_id(0) % 64];\n"
                                        "}"))),
        kernel(program->make_kernel(program->signatures().at(0))) {}

  void operator()(Queue& queue, Buffer& buffer, size_t items, Token* done = nullptr,
                  size_t offset = 0) const {
    queue.launch({kernel.get(),
                  {.global = {items, 1, 1}, .local = {1, 1, 1}, .offset = {offset, 0, 0}},
                  {Launch::Memory(&buffer), Launch::Local{4096}}},
                 done);
  }

  std::shared_ptr<BuiltProgram> program;
  std::unique_ptr<Kernel> kernel;
};

TEST_CASE("transfers meet their callback in whole units, in order, pinned or not") {
  const OpenDevice open(GENERATE(Pinning::on_gpus, Pinning::always));
  constexpr size_t unit = 12;
  const size_t size = GENERATE(size_t{12}, size_t{70} * 1'000'008, size_t{1'200'000});
  const auto buffer = open.device->make_buffer(size + 8);
  const auto mark = [](size_t at) { return static_cast<std::byte>(at % 251); };
  size_t next = 0;
  Token done;
  const auto produce = [&](size_t at, std::span<std::byte> chunk) {
    CHECK((at == next && chunk.size() % unit == 0));
    next += chunk.size();
    chunk.front() = mark(at);
    chunk.back() = mark(next);
  };
  open.queue->write(*buffer, {8, size + 8}, unit, produce, &done);
  CHECK(next == size);
  done->wait();
  CHECK(done->times().start <= done->times().end);
  next = 0;
  const auto consume = [&](size_t at, std::span<const std::byte> chunk) {
    CHECK(at == next);
    next += chunk.size();
    CHECK((chunk.front() == mark(at) && chunk.back() == mark(next)));
  };
  open.queue->read(*buffer, {8, size + 8}, unit, consume, &done);
  CHECK(next == size);

  const auto give_up = [](size_t, std::span<const std::byte>) { fail_run({}, "disk full"); };
  CHECK(error_of([&] { open.queue->read(*buffer, {8, size + 8}, unit, give_up, nullptr); }) == "disk full");
  CHECK(open.get(*open.buffer_of({1, 2}), 2) == std::vector{1, 2});
}

TEST_CASE("a part is a window on its buffer, for every command") {
  OpenDevice open;
  const Bump bump(open);
  const size_t step = std::max<size_t>(open.device->info().alignment / sizeof(int), 4);
  std::vector<int> expected = counting(4 * step);
  const auto whole = open.buffer_of(expected);
  const auto second = open.device->make_part(*whole, Range{step, 2 * step}.scaled(sizeof(int)));
  auto third = open.device->make_part(*whole, Range{2 * step, 3 * step}.scaled(sizeof(int)));

  bump(*open.queue, *second, 2, nullptr, 1);
  expected[step + 1] += 100;
  expected[step + 2] += 100;
  const int seven = 7;
  open.queue->fill(*third, {4, 12}, std::as_bytes(std::span(&seven, 1)), nullptr);
  expected[2 * step + 1] = expected[2 * step + 2] = 7;
  open.queue->copy(*second, *third, {.from_offset = 4, .to_offset = 12, .bytes = 4}, nullptr);
  expected[2 * step + 3] = expected[step + 1];
  open.queue->copy(*third, *second,
                   {.from_offset = 4, .bytes = 4, .rows = 2, .from_pitch = 8, .to_pitch = 12}, nullptr);
  expected[step] = expected[2 * step + 1];
  expected[step + 3] = expected[2 * step + 3];
  open.put(*third, {-5});
  expected[2 * step] = -5;
  bump(*open.queue, *third, 1);
  expected[2 * step] += 100;
  third.reset();
  bump(*open.queue, *whole, 1, nullptr, step + 1);
  expected[step + 1] += 100;

  CHECK(open.get(*second, 2) == std::vector{expected[step], expected[step + 1]});
  CHECK(open.get(*whole, 4 * step) == expected);
}

TEST_CASE("rows are copied between buffers and within one") {
  const OpenDevice open;
  // In elements of a 5 by 6 array. The last two wrap around a row's end and touch the buffer's end.
  const CopyShape shape = GENERATE(CopyShape{0, 3, 2, 5, 6, 6}, CopyShape{1, 14, 3, 2, 6, 6},
                                   CopyShape{5, 2, 2, 4, 6, 6}, CopyShape{0, 5, 1, 5, 6, 6});
  const bool within_one = GENERATE(false, true);
  CAPTURE(shape.from_offset, shape.to_offset, within_one);
  std::vector<int> expected = counting(30);
  const auto from = open.buffer_of(expected);
  const auto other = open.buffer_of(expected);
  Buffer& to = within_one ? *from : *other;
  for (size_t row = 0; row < shape.rows; ++row) {
    std::iota(&expected[shape.to_offset + 6 * row], &expected[shape.to_offset + 6 * row] + shape.bytes,
              shape.from_offset + 6 * row);
  }
  Token done;
  open.queue->copy(*from, to,
                   {4 * shape.from_offset, 4 * shape.to_offset, 4 * shape.bytes, shape.rows, 24, 24}, &done);
  done->wait();
  CHECK(open.get(to, 30) == expected);
}

TEST_CASE("a queue that waits sees what the other one wrote") {
  OpenDevice open;
  const Bump bump(open);
  const auto other = open.device->make_queue(false);
  const auto buffer = open.buffer_of({0});
  for (int pass = 0; pass < 100; ++pass) {
    Token done;
    bump(*open.queue, *buffer, 1, &done);
    open.queue->flush();
    other->wait(done);
    bump(*other, *buffer, 1);
    done = other->record();
    other->flush();
    open.queue->wait(done);
  }
  CHECK(open.get(*buffer, 1) == std::vector{20000});
}

TEST_CASE("finishing a queue, or closing it, waits for commands that were flushed before") {
  OpenDevice open;
  const auto program = open.build(
      spec_of_text("kernel void slow(global volatile int* a) { for (int k = 0; k < 20000; ++k) ++*a; }"));
  const auto kernel = program->make_kernel(program->signatures().at(0));
  const auto buffer = open.buffer_of({0});
  open.queue->finish();
  auto other = open.device->make_queue(false);
  for (int launch = 0; launch < 5; ++launch)
    other->launch({kernel.get(), {}, {Launch::Memory(buffer.get())}}, nullptr);
  other->flush();
  SECTION("finishing") { other->finish(); }
  SECTION("closing") { other.reset(); }
  CHECK(open.get(*buffer, 1) == std::vector{100000});
}

TEST_CASE("a shared buffer is the host's own memory, and lets go of it in the end") {
  std::weak_ptr<std::byte> watched;
  {
    OpenDevice open;
    if (!open.device->info().shares_host_memory) SKIP_TEST("the device has memory of its own");
    const Bump bump(open);
    constexpr size_t size = 8192;
    std::shared_ptr<std::byte> memory(static_cast<std::byte*>(std::aligned_alloc(4096, size)), std::free);
    watched = memory;
    int* const values = reinterpret_cast<int*>(memory.get());
    values[1024] = 1;
    const auto shared = open.device->make_shared_buffer(std::move(memory), size);
    const auto part = open.device->make_part(*shared, {4096, size});
    for (int pass = 1; pass <= 2; ++pass) {
      open.queue->unmap(*shared);
      bump(*open.queue, *part, 1);
      open.queue->map(*shared);
      CHECK(values[1024]++ == 101 * pass);
    }
  }
  // A driver may let go on a thread of its own.
  for (int tries = 0; tries < 6000 && !watched.expired(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  CHECK(watched.expired());
}

TEST_CASE("images keep their pixels, and one that the device lacks is refused by name") {
  const OpenDevice open;
  if (!open.device->info().images) SKIP_TEST("the device has no images");
  for (const Shape& shape : {Shape{24}, Shape{4, 6}, Shape{2, 3, 4}}) {
    const auto image = open.device->make_image({Type(Scalar::u8, 4), shape, ImageValues::normalized});
    open.put(*image, counting(24));
    CHECK(open.get(*image, 24) == counting(24));
  }
  CHECK(open.device->make_sampler({.normalized = true, .address = SamplerMode::Address::repeat}) != nullptr);
  CHECK(error_of([&] { open.device->make_image({Scalar::f64, {2, 2}}); }) ==
        "this device has no 2D images of double");
  CHECK(error_of([&] {
          open.device->make_image({Type(Scalar::f32, 3), {2}});
        }).starts_with("this device has no 1D images of float3; it has float"));
  CHECK(error_of([&] {
          open.device->make_image({Type(Scalar::f32, 4), {1 << 24, 1}});
        }).starts_with("the height of a 2D image on this device is from 1 to"));
}

TEST_CASE("a refused launch names the code, and leaves the device usable") {
  OpenDevice open;
  const Bump bump(open);
  CHECK(bump.kernel->own_local_memory() < 4096);
  CHECK(bump.kernel->max_work_group_size() >= 1);
  try {
    open.queue->launch({bump.kernel.get()}, nullptr);
    FAIL("a kernel ran without its argument");
  } catch (const Error& error) {
    CHECK(std::string(error.what()) == "clEnqueueNDRangeKernel failed with CL_INVALID_KERNEL_ARGS (-52)");
    CHECK(error.fault() == Fault::run);
  }
}

TEST_CASE("a fault in a kernel puts the device in doubt") {
  for (const int status : {-5, -36, -14, -9999}) {
    try {
      fail_call(status, "clFinish");
    } catch (const Error& error) {
      CHECK(error.fault() == Fault::driver);
      CHECK(error.diagnostic().notes.size() == 1);
    }
  }
  CHECK(status_name(-72) == "CL_MAX_SIZE_RESTRICTION_EXCEEDED (-72)");
}

TEST_CASE("devices are chosen by index, kind or name, and ranks spread over like ones") {
  const std::vector<DeviceInfo> devices = {
      {.index = 0,
       .name = "cpu-haswell",
       .platform = "Portable",
       .version = "OpenCL 3.0 PoCL",
       .is_cpu = true},
      {.index = 1, .name = "GeForce 4090", .platform = "NVIDIA CUDA", .is_gpu = true},
      {.index = 2, .name = "Arc A770", .platform = "Intel", .is_gpu = true},
      {.index = 3, .name = "GeForce 4090", .platform = "NVIDIA CUDA", .is_gpu = true}};
  using List = std::vector<size_t>;
  const std::vector<std::pair<std::string, List>> table = {{"", {1}},     {"GPU", {1}},         {"cpu", {0}},
                                                           {"2", {2}},    {"4090", {1}},        {"arc", {2}},
                                                           {"pocl", {0}}, {"all", {0, 1, 2, 3}}};
  for (const auto& [spec, expected] : table) CHECK(choose_devices(devices, spec) == expected);
  CHECK(choose_devices(devices, "gpu", 1) == List{3});
  CHECK(choose_devices(devices, "", 2) == List{1});
  CHECK(choose_devices(devices, "1", 1) == List{1});
  CHECK(choose_devices({devices[0]}, "") == List{0});
  CHECK(error_of([&] { choose_devices(devices, "4"); }) == "no device matches '4'");
  CHECK(error_of([&] { choose_devices({devices[0]}, "gpu"); }) == "no device matches 'gpu'");
  CHECK(error_of([&] { choose_devices(devices, "nvida"); }) ==
        "no device matches 'nvida'; did you mean 'nvidia'?");
}

}  // namespace
}  // namespace clpipe::core
