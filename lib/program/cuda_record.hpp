#pragma once

#include "program/nvrtc.hpp"
#include "program/record.hpp"
#include "source/gathered.hpp"

#include <string>
#include <utility>
#include <vector>

namespace clpipe::core {

/// All that compiling a source of CUDA C++ gives. It is what the disk cache keeps.
struct CudaRecord {
  using NamePairs = std::vector<std::pair<std::string, std::string>>;

  std::string cubin;
  /// As Clang would have written it.
  std::string log;
  std::vector<Signature> signatures;
  std::vector<Parameter> variables;
  /// Each kernel's and variable's name as above, and its name in the cubin.
  NamePairs module_names;
  /// Each name expression that the compiler refused, and its message.
  NamePairs objections;
  /// It has a variable that a kernel or the host may change.
  bool keeps_state = false;
};

void fields(auto& visit, CudaRecord& record) {
  visit("cubin", record.cubin);
  visit("log", record.log);
  visit("signatures", record.signatures);
  visit("variables", record.variables);
  visit("module_names", record.module_names);
  visit("objections", record.objections);
  visit("keeps_state", record.keeps_state);
}

/// Compiles for one architecture, such as 90. A source that does not compile is an input error in the user's
/// own file and line.
CudaRecord compile_cuda(const GatheredSource& source, const std::vector<std::string>& name_expressions,
                        uint64_t architecture);

/// Fills in the kernels and variables, from an optimised build and from one with debug information.
void describe_cuda_module(const GatheredSource& source, const NvrtcOutput& optimised,
                          const NvrtcOutput& debug, CudaRecord& record);

}  // namespace clpipe::core
