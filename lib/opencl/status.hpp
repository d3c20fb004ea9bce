#pragma once

#include <string>
#include <string_view>

namespace clpipe::core {

/// `CL_OUT_OF_RESOURCES (-5)`.
std::string status_name(int status);

/// Throws the Error for an OpenCL call that returned `status`.
[[noreturn]] void fail_call(int status, std::string_view call);

}  // namespace clpipe::core
