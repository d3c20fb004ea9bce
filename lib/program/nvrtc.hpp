#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

// NVRTC is NVIDIA's compiler for CUDA C++ as a library. It is loaded on first use, and needs no GPU.

namespace clpipe::core {

struct NvrtcInput {
  std::string text;
  /// The text of each header that the source can include, by name. The toolkit's own are found too.
  std::map<std::string, std::string> headers;
  std::vector<std::string> options;
  std::vector<std::string> name_expressions;
};

struct NvrtcOutput {
  bool succeeded = false;
  bool bad_options = false;
  std::string log;
  std::string ptx;
  /// Only if the options name a real architecture, such as `sm_90`.
  std::string cubin;
  /// What each name expression is called in the module.
  std::map<std::string, std::string> lowered_names;
};

/// Why NVRTC cannot be loaded, if it cannot. The calls below then throw that, with Cause::unsupported.
std::optional<std::string> nvrtc_absence();
/// Differs between any two installations that might compile one source differently.
std::string nvrtc_identity();
/// Any thread may call it.
NvrtcOutput run_nvrtc(const NvrtcInput& input);

}  // namespace clpipe::core
