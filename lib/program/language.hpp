#pragma once

#include <memory>

#include "program/built_program.hpp"
#include "program/disk_cache.hpp"

namespace clpipe::core {

/// A language that kernels are written in. It knows what goes before the user's text, how includes are found,
/// how to learn the kernels' signatures, and how to read the compiler's log. A Device only runs the result.
class Language {
 public:
  virtual ~Language() = default;

  /// Reads the source, with no driver. A mistake is an input error.
  virtual ProgramSource gather(const ProgramSpec& spec) const = 0;
  /// A source that does not compile is an input error in the user's own file and line. The device and the
  /// cache must outlive the result.
  virtual std::shared_ptr<BuiltProgram> build(const ProgramSpec& spec, Device& device,
                                              const DiskCache& cache) const = 0;
};

/// `.cu` or `.cuh`.
bool has_cuda_extension(std::string_view path);
/// What the spec says; else CUDA C++ if a file has its extension, unless the source declares OpenCL kernels.
SourceLanguage source_language_of(const ProgramSpec& spec);
/// The same, with a .spv module told apart.
const Language& language_of(const ProgramSpec& spec);

const Language& opencl_c_language();
const Language& spirv_language();
const Language& cuda_cpp_language();

}  // namespace clpipe::core
