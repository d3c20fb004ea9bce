#include "opencl/program.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "device/features.hpp"
#include "opencl/objects.hpp"
#include "opencl/quiet_compiler.hpp"

namespace clpipe::core {
namespace {

constexpr const char* argument_info_option = " -cl-kernel-arg-info";
constexpr cl_program_build_info query_variable_bytes = 0x1185;

cl::Kernel create_kernel(const cl::Program& program, const std::string& name) {
  cl_int status = CL_SUCCESS;
  cl::Kernel kernel(program, name.c_str(), &status);
  check_status(status, "clCreateKernel");
  return kernel;
}

std::vector<std::string> kernel_names(const cl::Program& program) {
  size_t count = 0;
  check_status(program.getInfo(CL_PROGRAM_NUM_KERNELS, &count), "clGetProgramInfo");
  if (count == 0) return {};
  std::string joined;
  check_status(program.getInfo(CL_PROGRAM_KERNEL_NAMES, &joined), "clGetProgramInfo");
  joined = tidy_name(joined);
  std::vector<std::string> names;
  for (const std::string_view name : split(joined, ';')) {
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

cl_uint parameter_count(const cl::Program& program, const std::string& name) {
  cl_uint count = 0;
  check_status(create_kernel(program, name).getInfo(CL_KERNEL_NUM_ARGS, &count), "clGetKernelInfo");
  return count;
}

template <class Value>
Value group_value(const cl::Kernel& kernel, const cl::Device& device, cl_kernel_work_group_info query) {
  Value value{};
  check_status(clGetKernelWorkGroupInfo(kernel(), device(), query, sizeof value, &value, nullptr),
               "clGetKernelWorkGroupInfo");
  return value;
}

template <class Value>
Value argument_value(const cl::Kernel& kernel, cl_uint index, cl_kernel_arg_info query) {
  Value value{};
  check_status(kernel.getArgInfo(index, query, &value), "clGetKernelArgInfo");
  return value;
}

/// `float` for `const __global float[4]*`: a pointer to arrays takes a buffer of their elements.
std::string bare_type_name(std::string_view reported) {
  constexpr std::string_view qualifiers[] = {"const",        "volatile",     "restrict",  "__global",
                                             "__local",      "__constant",   "__private", "__read_only",
                                             "__write_only", "__read_write", "(",         ""};
  std::vector<std::string> words;
  for (const std::string_view word : split(reported.substr(0, reported.find_first_of("[*")), ' ')) {
    if (std::ranges::find(qualifiers, word) == std::end(qualifiers)) words.emplace_back(word);
  }
  if (words.size() > 1 && words.front() == "signed") words.erase(words.begin());
  return join(words, " ");
}

Parameter describe_parameter(const cl::Kernel& kernel, cl_uint index) {
  using Form = Parameter::Form;
  const std::string reported = tidy_name(argument_value<std::string>(kernel, index, CL_KERNEL_ARG_TYPE_NAME));
  const auto space = argument_value<cl_uint>(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const auto image_access = argument_value<cl_uint>(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  const auto qualifiers = argument_value<cl_bitfield>(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  Parameter parameter{.name = tidy_name(argument_value<std::string>(kernel, index, CL_KERNEL_ARG_NAME)),
                      .type_name = bare_type_name(reported)};
  if (parameter.type_name == "sampler_t") {
    parameter.form = Form::sampler;
  } else if (image_access != CL_KERNEL_ARG_ACCESS_NONE && !reported.ends_with('*') &&
             (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || parameter.type_name.starts_with("image"))) {
    parameter.form = Form::image;
    if (image_access == CL_KERNEL_ARG_ACCESS_READ_ONLY) parameter.access = Access::read;
  } else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    parameter.form = space == CL_KERNEL_ARG_ADDRESS_GLOBAL  ? Form::global_pointer
                     : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? Form::local_pointer
                                                            : Form::constant_pointer;
    const bool is_const = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
    if (is_const || parameter.form == Form::constant_pointer) parameter.access = Access::read;
    parameter.is_restrict = (qualifiers & CL_KERNEL_ARG_TYPE_RESTRICT) != 0;
    // What a pointer to pointers points to is no element type.
    if (std::ranges::count(reported, '*') > 1) parameter.type_name += "*";
  }
  return parameter;
}

class ClProgram final : public Program {
 public:
  /// `described` is a build of the same source that has argument info, if `program` has none.
  ClProgram(cl::Context context, cl::Device device, cl::Program program, cl::Program described,
            bool allows_variables)
      : context_(std::move(context)),
        device_(std::move(device)),
        program_(std::move(program)),
        described_(described() != nullptr ? std::move(described) : program_),
        allows_variables_(allows_variables) {}

  std::vector<Signature> signatures() const override {
    std::vector<Signature> found;
    for (std::string& name : kernel_names(program_)) found.push_back(describe_kernel(std::move(name)));
    return found;
  }

  std::unique_ptr<Kernel> make_kernel(const std::string& name) override {
    return std::make_unique<ClKernel>(create_kernel(program_, name), device_);
  }

  std::string binary() const override {
    size_t size = 0;
    if (clGetProgramInfo(program_(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS)
      return {};
    std::string bytes(size, '\0');
    char* target = bytes.data();
    const cl_int status = clGetProgramInfo(program_(), CL_PROGRAM_BINARIES, sizeof target,
                                           static_cast<void*>(&target), nullptr);
    return status == CL_SUCCESS ? bytes : std::string();
  }

  bool has_variables() const override {
    size_t bytes = 0;
    // Some drivers count constants too, so one that allows nothing else is not asked.
    return allows_variables_ && program_.getBuildInfo(device_, query_variable_bytes, &bytes) == CL_SUCCESS &&
           bytes > 0;
  }

  std::vector<uint64_t> evaluate(const std::string& name, size_t count) override {
    std::vector<uint64_t> values(count);
    const size_t bytes = count * sizeof(uint64_t);
    cl_int status = CL_SUCCESS;
    const cl::CommandQueue queue(context_, device_, cl_command_queue_properties{0}, &status);
    check_status(status, "clCreateCommandQueue");
    const cl::Buffer buffer(context_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, values.data(),
                            &status);
    check_status(status, "clCreateBuffer");
    cl::Kernel kernel = create_kernel(program_, name);
    check_status(kernel.setArg(0, buffer), "clSetKernelArg");
    check_status(queue.enqueueNDRangeKernel(kernel, cl::NDRange(), cl::NDRange(1), cl::NDRange(1)),
                 "clEnqueueNDRangeKernel");
    check_status(queue.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, values.data()), "clEnqueueReadBuffer");
    const bool is_little = device_value<cl_bool>(device_(), CL_DEVICE_ENDIAN_LITTLE) != 0;
    if (is_little != (std::endian::native == std::endian::little)) {
      for (uint64_t& value : values) value = __builtin_bswap64(value);
    }
    return values;
  }

 private:
  Signature describe_kernel(std::string name) const {
    const cl::Kernel kernel = create_kernel(described_, name);
    const cl_uint count = parameter_count(program_, name);
    Signature signature{.name = std::move(name)};
    for (cl_uint k = 0; k < count; ++k) signature.parameters.push_back(describe_parameter(kernel, k));
    const auto local = group_value<std::array<size_t, 3>>(kernel, device_, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    if (local[0] != 0) signature.required_local = local;
    return signature;
  }

  cl::Context context_;
  cl::Device device_;
  cl::Program program_;
  cl::Program described_;
  bool allows_variables_;
};

cl_program create_from_spirv(const cl::Context& context, const cl::Device& device, std::string_view bytes,
                             cl_int* status) {
  using Create = cl_program(CL_API_CALL*)(cl_context, const void*, size_t, cl_int*);
  void* address = clGetExtensionFunctionAddressForPlatform(
      device_value<cl_platform_id>(device(), CL_DEVICE_PLATFORM), "clCreateProgramWithILKHR");
  if (address == nullptr) address = dlsym(RTLD_DEFAULT, "clCreateProgramWithIL");
  if (address == nullptr) fail_run({}, "the OpenCL loader is too old for SPIR-V; update ocl-icd-libopencl1");
  return reinterpret_cast<Create>(address)(context(), bytes.data(), bytes.size(), status);
}

cl::Program create_program(const cl::Context& context, const cl::Device& device, ProgramForm form,
                           std::string_view bytes, cl_int* status) {
  const size_t size = bytes.size();
  if (form == ProgramForm::spirv) return cl::Program(create_from_spirv(context, device, bytes, status));
  if (form == ProgramForm::binary) {
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    return cl::Program(clCreateProgramWithBinary(context(), 1, &device(), &size, &data, nullptr, status));
  }
  const char* text = bytes.data();
  cl::Program program(clCreateProgramWithSource(context(), 1, &text, &size, status));
  check_status(*status, "clCreateProgramWithSource");
  return program;
}

/// Asked for argument info, NVIDIA's compiler writes code that its own assembler refuses for a kernel with no
/// parameters. So the program is built without that info, and described by a second build in which those
/// kernels have a parameter. Null if either fails.
std::unique_ptr<Program> build_around_bare_kernels(const cl::Context& context, const cl::Device& device,
                                                   const DeviceInfo& info, std::string_view source,
                                                   const std::string& options) {
  const auto build = [&](std::string_view text, const std::string& with) {
    cl_int status = CL_SUCCESS;
    const cl::Program program = create_program(context, device, ProgramForm::source, text, &status);
    return clBuildProgram(program(), 1, &device(), with.c_str(), nullptr, nullptr) == CL_SUCCESS
               ? program
               : cl::Program();
  };
  cl::Program program = build(source, options);
  if (program() == nullptr) return nullptr;
  std::string padded;
  for (const std::string& name : kernel_names(program)) {
    if (parameter_count(program, name) == 0)
      padded += fmt::format("#define {0}(nothing) {0}(int clpipe_unused)\n", name);
  }
  cl::Program described = build(padded.append(source), options + argument_info_option);
  if (described() == nullptr) return nullptr;
  return std::make_unique<ClProgram>(context, device, std::move(program), std::move(described),
                                     has_program_variables(info));
}

}  // namespace

void ClKernel::set(size_t index, const Launch::Argument& argument) {
  const auto give = [&](size_t bytes, const void* value) {
    check_status(clSetKernelArg(kernel_(), static_cast<cl_uint>(index), bytes, value), "clSetKernelArg");
  };
  std::visit(Overloaded{
                 [&](const Launch::Value& value) { give(value.size(), value.data()); },
                 [&](const Launch::Memory& memory) {
                   cl_mem handle = memory.buffer != nullptr ? handle_of(*memory.buffer) : nullptr;
                   give(sizeof(cl_mem), static_cast<const void*>(&handle));
                 },
                 [&](const Launch::Local& local) {
                   // The driver's figure includes the arguments that have been set, so it is taken before the
                   // first.
                   own_local_memory();
                   give(local.bytes, nullptr);
                 },
                 [&](const Launch::Sampling& sampling) {
                   give(sizeof(cl_sampler),
                        static_cast<const void*>(&static_cast<ClSampler&>(*sampling.sampler).sampler()));
                 },
             },
             argument);
  held_[index] = argument;
}

size_t ClKernel::max_work_group_size() const {
  if (!max_work_group_size_)
    max_work_group_size_ = group_value<size_t>(kernel_, device_, CL_KERNEL_WORK_GROUP_SIZE);
  return *max_work_group_size_;
}

size_t ClKernel::own_local_memory() const {
  if (!own_local_memory_)
    own_local_memory_ = group_value<cl_ulong>(kernel_, device_, CL_KERNEL_LOCAL_MEM_SIZE);
  return *own_local_memory_;
}

BuildOutcome build_opencl_program(const cl::Context& context, const cl::Device& device,
                                  const DeviceInfo& info, ProgramForm form, std::string_view bytes,
                                  const std::string& options) {
  std::optional<QuietCompiler> quiet;
  if (form != ProgramForm::binary) quiet.emplace();
  cl_int status = CL_SUCCESS;
  cl::Program program = create_program(context, device, form, bytes, &status);
  if (status != CL_SUCCESS) return {.log = "the driver answered " + status_name(status)};

  const std::string all_options = form == ProgramForm::source ? options + argument_info_option : options;
  status = clBuildProgram(program(), 1, &device(), all_options.c_str(), nullptr, nullptr);
  BuildOutcome outcome{.bad_options = status == CL_INVALID_BUILD_OPTIONS};
  if (form != ProgramForm::binary) {
    outcome.log = tidy_name(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device));
    // NVIDIA's driver calls a source whose code its assembler refuses an invalid binary.
    const bool refused =
        outcome.bad_options || status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY;
    if (!refused) check_status(status, "clBuildProgram");
  }
  if (status == CL_SUCCESS) {
    outcome.program = std::make_unique<ClProgram>(context, device, std::move(program), cl::Program(),
                                                  has_program_variables(info));
  } else if (form == ProgramForm::source && outcome.log.find("ptxas fatal") != std::string::npos) {
    outcome.program = build_around_bare_kernels(context, device, info, bytes, options);
  }
  return outcome;
}

}  // namespace clpipe::core
