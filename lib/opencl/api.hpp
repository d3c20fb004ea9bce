#pragma once

// Debian 12's CLHPP does not compile for a later target with this minimum. The few later queries and calls
// are reached by number and by address.
#define CL_TARGET_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include "opencl/status.hpp"

namespace clpipe::core {

inline void check_status(cl_int status, const char* call) {
  if (status != CL_SUCCESS) [[unlikely]] {
    fail_call(status, call);
  }
}

/// Some drivers count a terminator or padding as part of a name.
inline std::string tidy_name(std::string text) {
  text.erase(text.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  text.erase(0, text.find_first_not_of(' '));
  return text;
}

template <class Value>
Value device_value(cl_device_id id, cl_device_info query) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles.
  check_status(clGetDeviceInfo(id, query, sizeof value, static_cast<void*>(&value), nullptr),
               "clGetDeviceInfo");
  return value;
}

}  // namespace clpipe::core
