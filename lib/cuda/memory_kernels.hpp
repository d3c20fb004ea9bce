#pragma once

#include "cuda/cuda_kernel.hpp"

#include <array>
#include <cstddef>
#include <memory>
#include <span>

namespace clpipe::core {

/// Fills, copies and small reads as kernels. A Replayer can then put them in a graph like any launch.
class MemoryKernels {
 public:
  static constexpr size_t largest_fetch = 256;

  explicit MemoryKernels(CudaContext& context);

  /// As in Queue.
  void fill(size_t lane, CUdeviceptr to, size_t bytes, std::span<const std::byte> pattern);
  void copy(size_t lane, CUdeviceptr from, CUdeviceptr to, const CopyShape& shape);
  /// Returns when the bytes have come, and so the lane's earlier commands have finished. The host watches for
  /// them in pinned memory, which is several microseconds quicker than a copy and a wait.
  void fetch(size_t lane, CUdeviceptr from, std::span<std::byte> to);

 private:
  /// For units of 16, 4 and 1 bytes.
  using ByUnit = std::array<CUfunction, 3>;

  CudaContext& context_;
  std::shared_ptr<CudaModule> module_;
  ByUnit fills_{};
  ByUnit copies_{};
  CUfunction fetch_ = nullptr;
  /// A 16-bit word for each byte of a fetch, whose high half says that it has come.
  std::shared_ptr<std::byte> mailbox_;
};

}  // namespace clpipe::core
