#include "cuda/cuda_memory.hpp"

namespace clpipe::core {

CudaBuffer::CudaBuffer(CudaContext& context, size_t bytes) : size(bytes) {
  const CudaContext::Current current(context);
  CLPIPE_CUDA(cuMemAlloc, &address, bytes);
  owner.reset(&context, [start = address](CudaContext* home) {
    home->release_when_idle([&] { CLPIPE_CUDA(cuMemFree, start); });
  });
}

std::shared_ptr<std::byte> allocate_pinned(CudaContext& context, size_t bytes) {
  const CudaContext::Current current(context);
  void* memory = nullptr;
  CLPIPE_CUDA(cuMemHostAlloc, &memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP);
  return {static_cast<std::byte*>(memory), [&context](std::byte* start) {
            context.release_when_idle([&] { CLPIPE_CUDA(cuMemFreeHost, start); });
          }};
}

}  // namespace clpipe::core
