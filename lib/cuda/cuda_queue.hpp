#pragma once

#include "cuda/memory_kernels.hpp"

#include <cstddef>
#include <memory>
#include <vector>

namespace clpipe::core {

/// What the queues of one device share.
struct CudaQueueResources {
  explicit CudaQueueResources(CudaContext& home) : context(home), kernels(home) {}

  CudaContext& context;
  MemoryKernels kernels;
  /// Pinned chunks that no transfer is using. Pinning is slow, so they are kept.
  std::vector<std::shared_ptr<std::byte>> free_chunks;
};

std::unique_ptr<Queue> make_cuda_queue(CudaQueueResources& resources, bool timed);

}  // namespace clpipe::core
