#pragma once

#include "cuda/context.hpp"

#include <cstddef>
#include <memory>

namespace clpipe::core {

/// Device memory, or a part of it, which keeps the whole alive.
struct CudaBuffer final : Buffer {
  CudaBuffer(CudaContext& context, size_t bytes);
  CudaBuffer(const CudaBuffer& whole, Range bytes)
      : owner(whole.owner), address(whole.address + bytes.begin), size(bytes.size()) {}

  std::shared_ptr<void> owner;
  CUdeviceptr address = 0;
  size_t size = 0;
};

inline CUdeviceptr address_of(const Buffer& buffer) { return static_cast<const CudaBuffer&>(buffer).address; }

/// Page-locked host memory, which the GPU can reach at the same address.
std::shared_ptr<std::byte> allocate_pinned(CudaContext& context, size_t bytes);

}  // namespace clpipe::core
