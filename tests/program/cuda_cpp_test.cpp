// CUDA C++ is compiled by the real NVRTC, which needs no GPU, and bound on a device that only records.

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "backends/placement.hpp"
#include "bind/kernel_table.hpp"
#include "device/choose.hpp"
#include "execute/instance.hpp"
#include "pipeline/load.hpp"
#include "program/nvrtc.hpp"
#include "source/host_code.hpp"
#include "support/catch.hpp"
#include "support/recording_device.hpp"
#include "support/scratch.hpp"

#define REQUIRE_NVRTC()                                                                                \
  if (const auto absence = nvrtc_absence(); absence && std::getenv("CLPIPE_REQUIRE_TOOLS") == nullptr) \
  SKIP_TEST(*absence)

namespace clpipe::core {
namespace {

Case cuda_case(const Scratch& scratch, const std::string& pipeline) {
  Diagnostics diagnostics;
  const LoadedFile file = load_file(scratch.write("p.yaml", pipeline), diagnostics);
  for (const Diagnostic& each : diagnostics.sorted()) FAIL(each.render());
  return {file.pipelines.at(0), "p"};
}

/// Binds pipelines whose kernels are in k.cu.
struct CudaBinder {
  explicit CudaBinder(const std::string& source) {
    device.settings.backend = Backend::cuda;
    device.settings.cuda = {.architecture = 90};
    scratch.write("k.cu", source);
  }

  /// Its messages, each as `file:line: text`.
  std::string bind(const std::string& pipeline) {
    instance.emplace(cuda_case(scratch, pipeline), runtime, RunOptions(), silent);
    std::string text;
    for (const Message& message : instance->result().messages)
      text += fmt::format("{}:{}: {}\n", std::filesystem::path(message.file).filename().string(),
                          message.line, message.text);
    return text;
  }

  BuiltProgram& program() { return *instance->bound().programs.at(0).built; }

  Scratch scratch;
  RecordingDevice device;
  Runtime runtime{device, false};
  StepObserver silent;
  std::optional<Instance> instance;
};

TEST_CASE("CUDA kernels have their real signatures, in templates and namespaces too") {
  REQUIRE_NVRTC();
  CudaBinder binder(R"(
typedef unsigned short count_t;
namespace demo { template <class T, int Block> __global__ void fill(const T* __restrict__ from, T* to, count_t n) { to[0] = from[N]; } }
extern "C" __global__ void plain(void* bytes, float4 v, bool flag, float (*rows)[4]) { rows[0][0] = v.x; }
static __global__ void unnamed(int, float* a, float, int n) { a[0] = n; }
)");
  CHECK(binder.bind(R"(
types: {T: double}
constants: {N: 1}
memory: {from: {type: T, shape: 2}, to: {type: T, shape: 2}}
kernels: {fill: {file: k.cu, entry: "demo::fill<T, 64>", global: 1, args: {n: 1}}}
steps: [run: fill]
)") == "");
  std::set<std::string> found;
  for (const Signature& signature : binder.program().signatures()) found.insert(signature.to_string());
  CHECK(found == std::set<std::string>{"demo::fill<T, 64>(const T* restrict from, T* to, count_t n)",
                                       "plain(void* bytes, float4 v, bool flag, float* rows)",
                                       "unnamed(int arg0, float* a, float arg2, int n)"});
  CHECK(find_entry_point(binder.program(), "demo::fill<T, 64>", {}).parameters[1].type == Type(Scalar::f64));
  CHECK_FALSE(binder.program().keeps_state());
}

TEST_CASE("memory, structs and symbols that do not fit a CUDA kernel are refused") {
  REQUIRE_NVRTC();
  CudaBinder binder(R"(
struct Body { float mass; int links[2]; };
static __constant__ int shift[2];
__global__ void k(float3* points, Body* bodies) { points->x = bodies->mass + shift[1]; }
)");
  const auto bind = [&](std::string_view point, std::string_view fields, std::string_view shift) {
    return binder.bind(fmt::format(R"(
types: {{Body: {{struct: {{{}}}}}}}
memory: {{points: {{type: {}, shape: 3}}, bodies: {{type: Body, shape: 1}}, s: {{type: {}, shape: 2}}}}
kernels: {{k: {{file: k.cu, global: 1, shared_bytes: 8, symbols: {{shift: s}}}}}}
steps: [run: k]
)",
                                   fields, point, shift));
  };
  constexpr std::string_view right = "mass: float, links: 'int[2]'";
  CHECK(bind("float", right, "int") == "");
  CHECK(binder.program().keeps_state());
  CHECK(bind("float3", right, "int") ==
        "p.yaml:5: parameter 'points' points to float3 (float), but 'points' holds float3, which takes 16 "
        "bytes where CUDA's float3 takes 12; memory of plain float fits\n");
  CHECK(bind("float", right, "float") == "p.yaml:4: symbol 'shift' points to int, but 's' holds float\n");
  CHECK(
      bind("float", "links: 'int[2]', mass: float", "int")
          .ends_with(
              "field 'links[0]' is at byte 4 of the kernel's Body, but at byte 0 of the pipeline's Body\n"));
  CHECK(bind("float", "a: int, b: int, c: int", "int")
            .ends_with("but the kernel's Body has float at byte 0\n"));
  CHECK(bind("float", "mass: float", "int")
            .ends_with("the kernel's Body has 12 bytes, but the pipeline's Body has 4\n"));
}

TEST_CASE("mistakes in CUDA C++ are named at their lines") {
  REQUIRE_NVRTC();
  const auto message = [](const std::string& source, std::string_view keys = "") {
    return CudaBinder(source).bind(
        fmt::format("kernels: {{k: {{file: k.cu, global: 1{}}}}}\nsteps: [run: k]", keys));
  };
  CHECK(message("\n__global__ void k(flot* a, int n) {}") == "k.cu:2: unknown type name 'flot'\n");
  CHECK(message("\n\n#include <nowhere.h>") ==
        "k.cu:3: cannot find 'nowhere.h'; add its folder to `include_dirs`\n");
  CHECK(message("__global__ void kk() {}", ", entry: kkk") ==
        "p.yaml:1: the source has no kernel 'kkk'; did you mean 'kk'?\n");
  CHECK(message("template <class T> __global__ void k() {}")
            .starts_with("p.yaml:1: 'k' names no one kernel: "));
  CHECK(message("__global__ void k() {}", ", offset: 1") == "p.yaml:1: a CUDA kernel has no 'offset'\n");
  CHECK(message("__global__ void k() {}", ", options: -cl-mad-enable") ==
        "p.yaml:1: the compiler refuses the options '-cl-mad-enable'\n");
}

TEST_CASE("a file that was written for nvcc compiles, with its host code and the toolkit's headers") {
  REQUIRE_NVRTC();
  CudaBinder binder(R"(#include <stdio.h>
#include <stdint.h>
#include <vector>
#include <cuda_runtime.h>
#include <cuda_fp16.h>
const int width = 2;
std::vector<float> on_host(3);
struct Log { std::string text; };
__global__ void k(half* a, uint8_t n) { a[width] = N + n; }
int main() { k<<<1, 1>>>(nullptr, 0); return cudaDeviceSynchronize(); }
)");
  CHECK(binder.bind("constants: {N: 1, x: 2}\nmemory: {a: {type: half, shape: 4}}\nkernels: {k: {file: k.cu, "
                    "global: 1, args: {n: 1}}}\nsteps: [run: k]") == "");
}

TEST_CASE("a kernel has the infinities and limits that nvcc gives it") {
  REQUIRE_NVRTC();
  CudaBinder binder(R"(#include <float.h>
static_assert(INFINITY > DBL_MAX && HUGE_VAL == INFINITY && FLT_MAX > 3.4028e38f && 1 + FLT_EPSILON > 1);
static_assert(FAR < -DBL_MAX);
__constant__ float table[] = {-INFINITY, NAN};
__global__ void k() {}
)");
  CHECK(binder.bind("constants: {FAR: -inf}\nkernels: {k: {file: k.cu, global: 1}}\nsteps: [run: k]") == "");
}

TEST_CASE("a kernel cannot call host code, though it would compile without it") {
  REQUIRE_NVRTC();
  const std::string source =
      GENERATE("struct S { float s; S() : s(1) {} };\n__global__ void k(float* a) { S x; *a = x.s; }",
               "__device__ float f(float x) { return x; } double f(double x) { return 2; }\n__global__ void "
               "k(float* a) { *a = f(1.0); }");
  CudaBinder binder(source + "\nvoid show(std::vector<int> v) {}\nint main() {}");
  const std::string said = binder.bind(
      "memory: {a: {type: float, shape: 4}}\nkernels: {k: {file: k.cu, global: 1}}\nsteps: [run: k]");
  CAPTURE(said);
  CHECK(said.starts_with("k.cu:2:"));
  CHECK(said.find("deleted function") != std::string::npos);
}

TEST_CASE("an entry point gets the constants of a source whose headers are not all known") {
  REQUIRE_NVRTC();
  CudaBinder binder(
      "#define HEADER <cuda_fp16.h>\n#include HEADER\ntemplate <class U, int M> __global__ void k(U* a) { "
      "static_assert(M == 64); }");
  CHECK(binder.bind("constants: {SIZE: 64}\ntypes: {Real: float}\nmemory: {a: {type: Real, shape: "
                    "4}}\nkernels: {k: {file: k.cu, entry: 'k<Real, SIZE>', global: 1}}\nsteps: [run: k]") ==
        "");
}

TEST_CASE("a typedef that hides a pipeline's type draws a warning") {
  REQUIRE_NVRTC();
  const std::string own = GENERATE("typedef float Sum;", "using Sum = float;");
  const std::string pipeline = "types: {Sum: double}\nkernels: {k: {file: k.cu, global: 1}}\nsteps: [run: k]";
  CHECK(CudaBinder("__global__ void k() {\n" + own + " Sum s = 0; (void)s; }").bind(pipeline) ==
        "k.cu:2: the source has its own 'Sum', which hides the pipeline's type\n");
  CHECK(CudaBinder("__global__ void k() {\n#ifndef Sum\n" + own + "\n#endif\n}").bind(pipeline) == "");
}

TEST_CASE("only host code is blanked, and every line stays where it was") {
  const std::string kept = R"(#define HD __host__ __device__
HD float twice(float x) { return '}' * x; }
namespace n { constexpr int size = 1'000; __device__ int table[2] = {1, 2}; }
template <class T, int N = 2> __global__ void k(T* a) {}
typedef struct { int a; } Plain;
struct Key; template <> struct Traits<Key> { int bits; };
struct Inner {}; using Outer = Inner;
#define OUTER Outer
DECLARE(OUTER);
const float pi = 3;
const std::size_t block = 256;
typedef struct __align__(16) { float a, b; } Pair;
)";
  std::string text =
      kept +
      "struct S { int a = 0;\nvoid print() const { puts(\"{\"); }\n};\nint count = 0, list[] = {1};\n"
      "extern \"C\" {\nvoid f(int);\n}\ntemplate <class T = int>\nT g() {\n#if X\nreturn 1;\n#endif\n}";
  text += "class Clock : Base { timeval t; }; typedef std::vector<Clock> Clocks; template int g<int>();";
  REQUIRE(blank_host_code({&text}, {"k<S>"}));
  REQUIRE(text.starts_with(kept));
  text.erase(0, kept.size());
  std::erase(text, ' ');
  CHECK(text == "structS{inta=0;\n\n};\n\nextern\"C\"{\n\n}\n\n\n#ifX\n\n#endif\n");
}

TEST_CASE("a case goes to CUDA if it is asked to or has a CUDA kernel, and only then") {
  const Scratch scratch;
  scratch.write("k.cu", "__global__ void k() {}");
  scratch.write("old.cu", "__kernel void k() {}");
  const std::vector<DeviceInfo> devices = {
      {.index = 0, .name = "cpu", .is_cpu = true},
      {.index = 1, .name = "Radeon", .is_gpu = true},
      {.index = 2, .name = "Tesla", .is_gpu = true, .backend = Backend::cuda, .cuda = CudaInfo()}};
  const auto placed = [&](std::string_view spec, Backend asked) {
    return Placement(devices, choose_one_device(devices, spec), {spec, 0, asked});
  };
  CHECK(placed("", Backend::opencl).opencl->name == "Radeon");
  CHECK(placed("", Backend::opencl).cuda->name == "Tesla");
  CHECK(placed("radeon", Backend::opencl).absence ==
        "the case needs CUDA, and 'Radeon' is not a CUDA device");
  CHECK(placed("2", Backend::opencl).absence == "the case needs OpenCL, and 'Tesla' has no OpenCL driver");
  CHECK(choose_devices(devices, "all").size() == 3);

  const auto backend = [&](std::string_view kernel, std::string_view when, Backend asked = Backend::opencl) {
    return placed("", asked).backend_of(
        cuda_case(scratch, fmt::format("backend: cuda\nparams: {{name: {{text: k.cu}}}}\nkernels:\n  k: "
                                       "{{{}}}\nsteps: [{{run: k, when: {}}}]",
                                       kernel, when)));
  };
  CHECK(backend("file: k.cu", "true") == Backend::cuda);
  CHECK(backend("file: '${name}'", "true") == Backend::cuda);
  CHECK(backend("file: old.cu, language: cuda", "true") == Backend::cuda);
  CHECK(backend("file: old.cu", "true", Backend::cuda) == Backend::cuda);
  CHECK(backend("file: old.cu", "true") == Backend::opencl);
  CHECK(backend("file: k.cu", "device.is_cuda") == Backend::opencl);
}

}  // namespace
}  // namespace clpipe::core
