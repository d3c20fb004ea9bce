#pragma once

#include <string>
#include <vector>

namespace clpipe::core {

/// A .cu file often holds `main` and other host code, which NVRTC refuses. This blanks, in each of the texts,
/// the functions and variables that have no `__global__`, `__device__` or the like, and keeps every line
/// where it was. It also blanks the classes and typedefs that nothing leads to from what is left or from
/// `entry_points`, since they may hold types that NVRTC lacks. Returns whether it changed anything.
///
/// Device code that calls a blanked overload or constructor would get another one in silence. To find such
/// calls, `deletes_functions` keeps the heading of each function, with `= delete` for its body.
bool blank_host_code(const std::vector<std::string*>& texts, const std::vector<std::string>& entry_points,
                     bool deletes_functions = false);

}  // namespace clpipe::core
