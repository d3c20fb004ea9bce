#pragma once

#include <string>
#include <vector>

namespace clpipe::core {

/// A .cu file often holds `main` and other host code, which NVRTC refuses. This blanks, in each of the texts,
/// the functions and variables that have no `__global__`, `__device__` or the like, and keeps every line
/// where it was. Types and constants stay. Returns whether it changed anything.
bool blank_host_code(const std::vector<std::string*>& texts);

}  // namespace clpipe::core
