#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

// NVIDIA's OpenCL compiler gives PTX as a program's binary. That PTX expects three things of the OpenCL
// driver that CUDA does not do. NVIDIA documents none of them, so whatever is not recognised is refused.
//
//   - The registers %envreg0 to 9 describe the launch. They become one more parameter of each kernel.
//   - A __local parameter holds an address. It becomes an offset into CUDA's dynamic shared memory.
//   - A __constant parameter points into constant memory. It becomes a pointer into global memory.

namespace clpipe::core {

/// The last parameter of a rewritten kernel, with the registers in their order.
struct LaunchRegisters {
  /// Added to each group's id, where a launch is split.
  std::array<int32_t, 3> first_group{};
  /// The global offset, plus `first_group` times the group's size.
  std::array<int32_t, 3> first_item{};
  /// The number of work-groups in the whole launch.
  std::array<int32_t, 3> groups{};
  int32_t rank = 1;
};

/// Each __local argument starts at a multiple of this, as a `long16` must.
constexpr size_t local_alignment = 128;

struct RewrittenPtx {
  std::string text;
  /// The kernels that are left out of `text`, each with the reason as a clause for a message.
  std::map<std::string, std::string> refused;
};

/// Makes the three changes above, so that CUDA can launch the kernels. Text that is not such PTX is an error
/// of Cause::unsupported.
RewrittenPtx rewrite_opencl_ptx(std::string_view ptx);

}  // namespace clpipe::core
