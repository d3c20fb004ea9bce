#pragma once

#include <map>
#include <string>

#include "source/program_source.hpp"

// What makes a pipeline's substitutions, and a source that was written for nvcc, fit NVRTC.

namespace clpipe::core {

/// Reads a source of CUDA C++.
ProgramSource gather_cuda_source(ProgramSpec spec);

/// NVRTC has no C or C++ library. These headers, by name, give what device code can use of each, or nothing.
const std::map<std::string, std::string>& library_stand_ins();

}  // namespace clpipe::core
