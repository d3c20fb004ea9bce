// The calls that make and describe memory, samplers, programs and kernels.

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>

#include "base/diagnostic.hpp"
#include "layer.hpp"

namespace clpipe::core {
namespace {

cl_mem track_memory(cl_mem handle, const char* obstacle = nullptr) {
  if (handle == nullptr) return nullptr;
  const Sequencer::Lock lock(capture_layer->mutex);
  auto& known = capture_layer->memory;
  auto* parent = ask_driver<cl_mem>(opencl.clGetMemObjectInfo, handle, CL_MEM_ASSOCIATED_MEMOBJECT);
  if (parent != nullptr && !known.contains(parent)) obstacle = "memory that an extension made";
  auto made = std::make_shared<TrackedMemory>(handle, known.contains(parent) ? known[parent] : nullptr);
  if (obstacle != nullptr) made->obstacle = obstacle;
  known[handle] = std::move(made);
  return handle;
}

cl_int retain_memory(cl_mem handle) {
  const Sequencer::Lock lock(capture_layer->mutex);
  if (capture_layer->memory.contains(handle)) ++capture_layer->memory[handle]->references;
  return opencl.clRetainMemObject(handle);
}

cl_int release_memory(cl_mem handle) {
  Sequencer::Lock lock(capture_layer->mutex);
  const auto known = capture_layer->memory.find(handle);
  if (known == capture_layer->memory.end() || --known->second->references > 0)
    return opencl.clReleaseMemObject(handle);
  capture_layer->recorder.note_release(capture_layer->memory.extract(known).mapped());
  lock.unlock();
  capture_layer->callbacks.catch_up();
  return CL_SUCCESS;
}

cl_sampler track_sampler(cl_sampler handle) {
  if (handle == nullptr) return nullptr;
  const auto ask = [&](cl_uint query) { return ask_driver<cl_uint>(opencl.clGetSamplerInfo, handle, query); };
  const Sequencer::Lock lock(capture_layer->mutex);
  capture_layer->samplers[handle] = {
      .normalized = ask(CL_SAMPLER_NORMALIZED_COORDS) != 0,
      .address = static_cast<SamplerMode::Address>(ask(CL_SAMPLER_ADDRESSING_MODE) - CL_ADDRESS_NONE),
      .linear = ask(CL_SAMPLER_FILTER_MODE) == CL_FILTER_LINEAR};
  return handle;
}

void hook_memory(cl_icd_dispatch& calls) {
  calls.clCreateBuffer = [](auto... given) { return track_memory(opencl.clCreateBuffer(given...)); };
  calls.clCreateSubBuffer = [](auto... given) { return track_memory(opencl.clCreateSubBuffer(given...)); };
  calls.clCreateImage = [](auto... given) { return track_memory(opencl.clCreateImage(given...)); };
  calls.clCreateImage2D = [](auto... given) { return track_memory(opencl.clCreateImage2D(given...)); };
  calls.clCreateImage3D = [](auto... given) { return track_memory(opencl.clCreateImage3D(given...)); };
  calls.clCreateBufferWithProperties = [](auto... given) {
    return track_memory(opencl.clCreateBufferWithProperties(given...));
  };
  calls.clCreateImageWithProperties = [](auto... given) {
    return track_memory(opencl.clCreateImageWithProperties(given...));
  };
  calls.clCreatePipe = [](auto... given) {
    return track_memory(opencl.clCreatePipe(given...), "a pipe (clCreatePipe)");
  };
#define HOOK_GRAPHICS(call)                                                    \
  calls.call = [](auto... given) {                                             \
    return track_memory(opencl.call(given...), "graphics memory (" #call ")"); \
  }
  HOOK_GRAPHICS(clCreateFromGLBuffer);
  HOOK_GRAPHICS(clCreateFromGLTexture);
  HOOK_GRAPHICS(clCreateFromGLTexture2D);
  HOOK_GRAPHICS(clCreateFromGLTexture3D);
  HOOK_GRAPHICS(clCreateFromGLRenderbuffer);
  HOOK_GRAPHICS(clCreateFromEGLImageKHR);
#undef HOOK_GRAPHICS
  calls.clRetainMemObject = retain_memory;
  calls.clReleaseMemObject = release_memory;
  calls.clCreateSampler = [](auto... given) { return track_sampler(opencl.clCreateSampler(given...)); };
  calls.clCreateSamplerWithProperties = [](auto... given) {
    return track_sampler(opencl.clCreateSamplerWithProperties(given...));
  };
}

cl_program track_program(cl_program handle, TrackedProgram program) {
  const Sequencer::Lock lock(capture_layer->mutex);
  if (handle != nullptr)
    capture_layer->programs[handle] = std::make_shared<TrackedProgram>(std::move(program));
  return handle;
}

/// A copy that has no place in the log yet.
TrackedProgram program_like(const std::shared_ptr<TrackedProgram>& other) {
  if (!other) return {.obstacle = "a program that an extension made"};
  return {other->files, other->module, other->obstacle};
}

std::string source_of(cl_program program) {
  return ask_driver_for_text(opencl.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
}

/// Called before the driver builds, since a callback may launch a kernel before the build call returns.
void note_build(cl_program handle, const char* given,
                const std::map<std::string, std::string>& embedded = {}) {
  const Sequencer::Lock lock(capture_layer->mutex);
  const auto known = capture_layer->programs.find(handle);
  if (known == capture_layer->programs.end() || !capture_layer->recorder.is_recording()) return;
  TrackedProgram program = program_like(known->second);
  const std::string source = source_of(handle);
  if (source.empty() && !program.module) return;
  try {
    program.files = {};
    program.files.compile(source, given != nullptr ? given : "", embedded);
    if (program.module) program.module->options = program.files.joined().options;
  } catch (const Error& error) {
    program.obstacle = std::string("a source that cannot be copied (clBuildProgram): ") + error.what();
  }
  track_program(handle, std::move(program));
}

cl_int compile_program(cl_program program, cl_uint device_count, const cl_device_id* devices,
                       const char* options, cl_uint header_count, const cl_program* headers,
                       const char** names, void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  std::map<std::string, std::string> embedded;
  for (cl_uint k = 0; headers != nullptr && names != nullptr && k < header_count; ++k)
    embedded.emplace(names[k], source_of(headers[k]));
  note_build(program, options, embedded);
  return opencl.clCompileProgram(program, device_count, devices, options, header_count, headers, names,
                                 notify, data);
}

cl_program link_program(cl_context context, cl_uint device_count, const cl_device_id* devices,
                        const char* options, cl_uint count, const cl_program* inputs,
                        void(CL_CALLBACK* notify)(cl_program, void*), void* data, cl_int* status) {
  cl_program handle =
      opencl.clLinkProgram(context, device_count, devices, options, count, inputs, notify, data, status);
  if (handle == nullptr) return nullptr;
  const Sequencer::Lock lock(capture_layer->mutex);
  TrackedProgram linked;
  for (cl_program input : std::span(inputs, count)) {
    const TrackedProgram part = program_like(capture_layer->programs[input]);
    linked.files.link(part.files);
    linked.module = part.module;
    if (part.module && count > 1) linked.obstacle = "SPIR-V that is linked to other code (clLinkProgram)";
    if (!part.obstacle.empty()) linked.obstacle = part.obstacle;
  }
  return track_program(handle, std::move(linked));
}

/// A program that this process has built itself is known by its binary.
cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const size_t* sizes, const unsigned char** binaries, cl_int* statuses,
                              cl_int* status) {
  const Sequencer::Lock lock(capture_layer->mutex);
  const bool is_given = count > 0 && sizes != nullptr && binaries != nullptr && binaries[0] != nullptr;
  const auto known = capture_layer->binaries.find(
      is_given ? hash_bytes({reinterpret_cast<const char*>(binaries[0]), sizes[0]}) : BytesHash());
  const bool is_known = known != capture_layer->binaries.end();
  if (is_given && !is_known && capture_layer->control.refuses_binaries) {
    if (statuses != nullptr) std::fill_n(statuses, count, CL_INVALID_BINARY);
    if (status != nullptr) *status = CL_INVALID_BINARY;
    return nullptr;
  }
  cl_program handle =
      opencl.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
  if (is_known && handle != nullptr) return capture_layer->programs[handle] = known->second, handle;
  return track_program(handle,
                       {.obstacle = "a program that came only as a binary (clCreateProgramWithBinary); "
                                    "if that is from a cache, try --refuse-binaries"});
}

cl_int get_program_info(cl_program program, cl_program_info query, size_t size, void* value,
                        size_t* size_out) {
  const cl_int status = opencl.clGetProgramInfo(program, query, size, value, size_out);
  if (status != CL_SUCCESS || query != CL_PROGRAM_BINARIES || value == nullptr) return status;
  std::vector<size_t> sizes(ask_driver<cl_uint>(opencl.clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES));
  opencl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizes.size() * sizeof(size_t), sizes.data(),
                          nullptr);
  const Sequencer::Lock lock(capture_layer->mutex);
  for (size_t k = 0; k < sizes.size(); ++k) {
    if (const char* binary = static_cast<const char**>(value)[k])
      capture_layer->binaries[hash_bytes({binary, sizes[k]})] = capture_layer->programs[program];
  }
  return status;
}

cl_program track_module(cl_program handle, const void* bytes, size_t size) {
  if (handle == nullptr) return nullptr;
  const std::string module(static_cast<const char*>(bytes), size);
  return track_program(handle, {.module = RecordedProgram{.units = {module}, .is_spirv = true}});
}

void hook_programs(cl_icd_dispatch& calls) {
  calls.clCreateProgramWithSource = [](auto... given) {
    return track_program(opencl.clCreateProgramWithSource(given...), {});
  };
  calls.clCreateProgramWithIL = [](cl_context context, const void* bytes, size_t size, cl_int* status) {
    return track_module(opencl.clCreateProgramWithIL(context, bytes, size, status), bytes, size);
  };
  calls.clCreateProgramWithBuiltInKernels = [](auto... given) {
    return track_program(opencl.clCreateProgramWithBuiltInKernels(given...),
                         {.obstacle = "a built-in kernel (clCreateProgramWithBuiltInKernels)"});
  };
  calls.clSetProgramSpecializationConstant = [](cl_program program, auto... given) {
    track_program(program, {.obstacle = "a specialization constant (clSetProgramSpecializationConstant)"});
    return opencl.clSetProgramSpecializationConstant(program, given...);
  };
  calls.clBuildProgram = [](cl_program program, cl_uint count, const cl_device_id* devices,
                            const char* options, auto... rest) {
    note_build(program, options);
    return opencl.clBuildProgram(program, count, devices, options, rest...);
  };
  calls.clCompileProgram = compile_program;
  calls.clLinkProgram = link_program;
  calls.clCreateProgramWithBinary = create_from_binary;
  calls.clGetProgramInfo = get_program_info;
}

cl_kernel track_kernel(cl_kernel handle) {
  if (handle == nullptr) return nullptr;
  TrackedKernel kernel{ask_driver_for_text(opencl.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME)};
  kernel.arguments.resize(ask_driver<cl_uint>(opencl.clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS));
  for (TrackedKernel::Argument& argument : kernel.arguments)
    argument.obstacle = "an argument that an extension set";
  const Sequencer::Lock lock(capture_layer->mutex);
  capture_layer->kernels[handle] = std::move(kernel);
  return handle;
}

/// Changes what is known of a kernel, if the driver's call succeeded.
cl_int change_kernel(cl_int status, cl_kernel handle, FunctionRef<void(TrackedKernel&)> change) {
  const Sequencer::Lock lock(capture_layer->mutex);
  const auto known = capture_layer->kernels.find(handle);
  if (status == CL_SUCCESS && known != capture_layer->kernels.end()) change(known->second);
  return status;
}

void set_argument(TrackedKernel::Argument& argument, size_t size, const void* value) {
  argument.obstacle.clear();
  argument.record.bytes.clear();
  argument.record.meaning = {};
  if (value == nullptr) return void(argument.record.meaning = RecordedArgument::Size{size});
  argument.record.bytes.append(static_cast<const char*>(value), size);
  if (size != sizeof(void*)) return;
  void* handle = nullptr;
  std::memcpy(static_cast<void*>(&handle), value, size);
  const auto& [memories, samplers] = std::tie(capture_layer->memory, capture_layer->samplers);
  if (const auto known = memories.find(static_cast<cl_mem>(handle)); known != memories.end()) {
    const TrackedMemory& memory = *known->second;
    argument.record.meaning = RecordedArgument::Memory{0, memory.offset, memory.layout.size,
                                                       memory.parent ? memory.layout.pixel : std::nullopt};
    argument.memory = memory.parent ? memory.parent : known->second;
    if (!memory.obstacle.empty()) argument.obstacle = memory.obstacle;
  } else if (const auto sampler = samplers.find(static_cast<cl_sampler>(handle)); sampler != samplers.end()) {
    argument.record.meaning = sampler->second;
  }
}

void hook_kernels(cl_icd_dispatch& calls) {
  calls.clCreateKernel = [](auto... given) { return track_kernel(opencl.clCreateKernel(given...)); };
  calls.clCreateKernelsInProgram = [](cl_program program, cl_uint room, cl_kernel* kernels,
                                      cl_uint* count_out) {
    cl_uint count = 0;
    const cl_int status = opencl.clCreateKernelsInProgram(program, room, kernels, &count);
    if (status == CL_SUCCESS && kernels != nullptr) std::for_each_n(kernels, count, track_kernel);
    if (status == CL_SUCCESS && count_out != nullptr) *count_out = count;
    return status;
  };
  calls.clCloneKernel = [](cl_kernel original, cl_int* status) {
    cl_kernel clone = opencl.clCloneKernel(original, status);
    change_kernel(
        clone != nullptr ? CL_SUCCESS : CL_INVALID_KERNEL, original,
        [&](const TrackedKernel& kernel) { (capture_layer->kernels[clone] = kernel).references = 1; });
    return clone;
  };
  calls.clRetainKernel = [](cl_kernel handle) {
    return change_kernel(opencl.clRetainKernel(handle), handle,
                         [](TrackedKernel& kernel) { ++kernel.references; });
  };
  calls.clReleaseKernel = [](cl_kernel handle) {
    change_kernel(CL_SUCCESS, handle, [&](TrackedKernel& kernel) {
      if (--kernel.references == 0) capture_layer->kernels.erase(handle);
    });
    return opencl.clReleaseKernel(handle);
  };
  calls.clSetKernelArg = [](cl_kernel handle, cl_uint index, size_t size, const void* value) {
    return change_kernel(opencl.clSetKernelArg(handle, index, size, value), handle,
                         [&](TrackedKernel& kernel) {
                           if (index < kernel.arguments.size())
                             set_argument(kernel.arguments[index], size, value);
                         });
  };
  calls.clSetKernelArgSVMPointer = [](cl_kernel handle, cl_uint index, const void* pointer) {
    return change_kernel(
        opencl.clSetKernelArgSVMPointer(handle, index, pointer), handle, [&](TrackedKernel& kernel) {
          if (index >= kernel.arguments.size()) return;
          set_argument(kernel.arguments[index], sizeof pointer, nullptr);
          if (pointer != nullptr)
            kernel.arguments[index].obstacle = "shared virtual memory (clSetKernelArgSVMPointer)";
        });
  };
  calls.clSetKernelExecInfo = [](cl_kernel handle, auto... given) {
    return change_kernel(opencl.clSetKernelExecInfo(handle, given...), handle, [](TrackedKernel& kernel) {
      kernel.obstacle = "shared virtual memory (clSetKernelExecInfo)";
    });
  };
}

}  // namespace

void hook_objects(cl_icd_dispatch& calls) {
  hook_memory(calls);
  hook_programs(calls);
  hook_kernels(calls);
}

void* hook_program_extension(std::string_view name, void* address) {
  using Create = cl_program (*)(cl_context, const void*, size_t, cl_int*);
  if (name != "clCreateProgramWithILKHR") return address;
  // Each platform has an address of its own, so it is looked up again for the context.
  const Create create = [](cl_context context, const void* bytes, size_t size, cl_int* status) {
    auto* const platform =
        ask_driver<cl_platform_id>(opencl.clGetDeviceInfo, first_device(context), CL_DEVICE_PLATFORM);
    void* const own = opencl.clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    const Create call = own != nullptr ? reinterpret_cast<Create>(own) : opencl.clCreateProgramWithIL;
    return track_module(call(context, bytes, size, status), bytes, size);
  };
  return reinterpret_cast<void*>(create);
}

}  // namespace clpipe::core
