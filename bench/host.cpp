// The hand-written host that clpipe is measured against. Each mode does the work of the pipeline of its name,
// checks the answer, and prints the seconds that the work took and the device's name.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
constexpr size_t small = 64;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

void require_right(bool is_right) {
  if (!is_right) throw std::runtime_error("the answer is wrong");
}

/// Devices are numbered across platforms, as `clpipe devices` lists them.
cl_device_id device_at(size_t index) {
  std::array<cl_platform_id, 64> platforms{};
  cl_uint platform_count = 0;
  check(clGetPlatformIDs(platforms.size(), platforms.data(), &platform_count));
  for (cl_uint k = 0; k < platform_count; ++k) {
    std::array<cl_device_id, 64> devices{};
    cl_uint count = 0;
    const cl_int status =
        clGetDeviceIDs(platforms.at(k), CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), &count);
    if (status != CL_SUCCESS) continue;
    if (index < count) return devices.at(index);
    index -= count;
  }
  throw std::runtime_error("there is no such device");
}

/// What lasts as long as the process is left for its end to release.
class Host {
 public:
  Host(size_t device_index, std::string folder)
      : device_(device_at(device_index)), folder_(std::move(folder)) {
    cl_int status = CL_SUCCESS;
    context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status);
    check(status);
    queue_ = clCreateCommandQueue(context_, device_, 0, &status);
    check(status);
  }

  std::string device_name() const {
    std::array<char, 1024> name{};
    check(clGetDeviceInfo(device_, CL_DEVICE_NAME, name.size(), name.data(), nullptr));
    return name.data();
  }

  cl_kernel build(const std::string& name) const {
    std::ifstream file(folder_ + "/" + name + ".cl");
    if (!file) throw std::runtime_error("cannot read " + name + ".cl in " + folder_);
    const std::string source(std::istreambuf_iterator<char>(file), {});
    const char* text = source.c_str();
    cl_int status = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(context_, 1, &text, nullptr, &status);
    check(status);
    check(clBuildProgram(program, 1, &device_, "", nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, name.c_str(), &status);
    check(status);
    return kernel;
  }

  template <class T>
  cl_mem buffer(std::vector<T>& values) const {
    cl_int status = CL_SUCCESS;
    cl_mem made = clCreateBuffer(context_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                 values.size() * sizeof(T), values.data(), &status);
    check(status);
    return made;
  }

  template <class T>
  void read(cl_mem from, std::vector<T>& to) const {
    check(
        clEnqueueReadBuffer(queue_, from, CL_TRUE, 0, to.size() * sizeof(T), to.data(), 0, nullptr, nullptr));
  }

  void fill(cl_mem to, float value, size_t count) const {
    check(
        clEnqueueFillBuffer(queue_, to, &value, sizeof value, 0, count * sizeof value, 0, nullptr, nullptr));
  }

  void launch(cl_kernel kernel, size_t global, const size_t* local = nullptr) const {
    check(clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &global, local, 0, nullptr, nullptr));
  }

  void finish() const { check(clFinish(queue_)); }

 private:
  cl_device_id device_;
  std::string folder_;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
};

void set_argument(cl_kernel kernel, cl_uint index, cl_mem buffer) {
  check(clSetKernelArg(kernel, index, sizeof(cl_mem), static_cast<const void*>(&buffer)));
}

void set_argument(cl_kernel kernel, cl_uint index, cl_uint value) {
  check(clSetKernelArg(kernel, index, sizeof value, &value));
}

double time_launches(const Host& host, cl_uint n) {
  cl_kernel bump = host.build("bump");
  std::vector<cl_uint> values(small);
  cl_mem a = host.buffer(values);
  const auto start = Clock::now();
  set_argument(bump, 0, a);
  for (cl_uint t = 0; t < n; ++t) host.launch(bump, small);
  host.finish();
  const double seconds = seconds_since(start);
  host.read(a, values);
  require_right(values == std::vector<cl_uint>(small, n));
  return seconds;
}

double time_swap(const Host& host, cl_uint n) {
  cl_kernel advance = host.build("advance");
  std::vector<cl_uint> values(small);
  cl_mem now = host.buffer(values);
  cl_mem next = host.buffer(values);
  const auto start = Clock::now();
  for (cl_uint t = 0; t < n; ++t) {
    set_argument(advance, 0, now);
    set_argument(advance, 1, next);
    set_argument(advance, 2, t);
    host.launch(advance, small);
    std::swap(now, next);
  }
  host.finish();
  const double seconds = seconds_since(start);
  host.read(now, values);
  require_right(values == std::vector<cl_uint>(small, static_cast<cl_uint>(cl_ulong{n} * (n - 1) / 2)));
  return seconds;
}

double time_sizes(const Host& host, cl_uint n) {
  constexpr cl_uint length = 1 << 16;
  cl_kernel add = host.build("add");
  const auto start = Clock::now();
  std::vector<float> a(length);
  std::vector<float> b(length);
  std::vector<float> c(length);
  std::vector<float> expected(length);
  for (size_t i = 0; i < length; ++i) {
    a[i] = static_cast<float>(i % 1000);
    b[i] = static_cast<float>(i % 7);
    expected[i] = a[i] + b[i];
  }
  cl_mem sum = host.buffer(c);
  set_argument(add, 0, host.buffer(a));
  set_argument(add, 1, host.buffer(b));
  set_argument(add, 2, sum);
  set_argument(add, 3, length);
  for (size_t group = 1; group <= n; ++group) {
    host.fill(sum, std::numeric_limits<float>::quiet_NaN(), length);
    host.launch(add, (length + group - 1) / group * group, &group);
    host.read(sum, c);
    require_right(c == expected);
  }
  return seconds_since(start);
}

double time_cases(const Host& host, cl_uint n) {
  cl_kernel bump = host.build("bump");
  const auto start = Clock::now();
  for (cl_uint first = 0; first < n; ++first) {
    std::vector<cl_uint> values(small);
    std::iota(values.begin(), values.end(), first);
    cl_mem a = host.buffer(values);
    set_argument(bump, 0, a);
    host.launch(bump, small);
    host.read(a, values);
    for (size_t i = 0; i < small; ++i) require_right(values[i] == first + i + 1);
    check(clReleaseMemObject(a));
  }
  return seconds_since(start);
}

double time_mode(const std::string& mode, const Host& host, cl_uint n) {
  if (mode == "launches") return time_launches(host, n);
  if (mode == "swap") return time_swap(host, n);
  if (mode == "sizes") return time_sizes(host, n);
  if (mode == "cases") return time_cases(host, n);
  throw std::runtime_error("there is no mode '" + mode + "'");
}

}  // namespace

int main(int count, char** words) {
  try {
    if (count == 2 && std::string(words[1]) == "--version")
      return std::puts("compiler " __VERSION__) < 0 ? 1 : 0;
    if (count != 5) throw std::runtime_error("usage: bench_host DEVICE FOLDER launches|swap|sizes|cases N");
    const Host host(std::stoul(words[1]), words[2]);
    const double seconds = time_mode(words[3], host, static_cast<cl_uint>(std::stoul(words[4])));
    std::printf("%.9f %s\n", seconds, host.device_name().c_str());
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "bench_host: %s\n", error.what()));
    return 1;
  }
}
