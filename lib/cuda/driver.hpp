#pragma once

#include <cuda.h>

// The CUDA driver is loaded at run time, so that one executable starts on any machine.

// The newer version of this call is not in drivers before CUDA 12.8.
#undef cuEventElapsedTime
// NOLINTNEXTLINE(readability-identifier-naming): the driver's own name.
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end);

#include <optional>
#include <string>

namespace clpipe::core {

/// Why the driver cannot be loaded or started, if it cannot. Nothing else here may then be used.
const std::optional<std::string>& cuda_driver_absence();
/// A function that the driver lacks is a run error.
void* cuda_driver_function(const char* name);
/// `CUDA_ERROR_OUT_OF_MEMORY (2)`.
std::string cuda_status_name(CUresult status);
[[noreturn]] void fail_cuda_call(CUresult status, const char* call);

inline void check_cuda_status(CUresult status, const char* call) {
  if (status != CUDA_SUCCESS) [[unlikely]]
    fail_cuda_call(status, call);
}

}  // namespace clpipe::core

// cuda.h makes many names macros for a version of the function, such as cuMemAlloc_v2. The extra step lets
// those expand before they become text.
#define CLPIPE_CUDA_TEXT(name) #name
/// Calls a function of the driver, and gives its status.
#define CLPIPE_CUDA_TRY(name, ...)                                                         \
  [] {                                                                                     \
    static const auto function =                                                           \
        reinterpret_cast<decltype(&::name)>(cuda_driver_function(CLPIPE_CUDA_TEXT(name))); \
    return function;                                                                       \
  }()(__VA_ARGS__)
/// The same, but a failure is an Error.
#define CLPIPE_CUDA(name, ...) check_cuda_status(CLPIPE_CUDA_TRY(name, __VA_ARGS__), #name)
