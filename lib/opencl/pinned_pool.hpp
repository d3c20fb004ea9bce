#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "opencl/objects.hpp"

namespace clpipe::core {

/// Host memory that a GPU can reach by DMA. Pinning is slow, so chunks are kept from transfer to transfer.
class PinnedPool {
 public:
  static constexpr size_t chunk_bytes = size_t{16} << 20;

  /// A chunk on loan. It goes back once the command that uses it is over.
  class Loan {
   public:
    Loan(PinnedPool& pool, const cl::CommandQueue& queue) : pool_(pool), chunk_(pool.take(queue)) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      if (in_use() != nullptr) in_use.wait();
      const std::scoped_lock lock(pool_.mutex_);
      pool_.free_.push_back(std::move(chunk_));
    }

    /// Waits until the device is done with it.
    std::byte* settled() {
      if (in_use() != nullptr) check_status(std::exchange(in_use, {}).wait(), "clWaitForEvents");
      return static_cast<std::byte*>(chunk_->mapped);
    }

    cl::Event in_use;

   private:
    PinnedPool& pool_;
    std::unique_ptr<ClBuffer> chunk_;
  };

  explicit PinnedPool(cl::Context context) : context_(std::move(context)) {}

  /// A transfer that fits one chunk overlaps with nothing, so it does not repay pinning a new one.
  bool suits(size_t bytes) {
    constexpr size_t smallest = size_t{256} << 10;
    if (bytes < smallest) return false;
    const std::scoped_lock lock(mutex_);
    return bytes > chunk_bytes || !free_.empty();
  }

 private:
  std::unique_ptr<ClBuffer> take(const cl::CommandQueue& queue) {
    const std::scoped_lock lock(mutex_);
    if (!free_.empty()) {
      auto chunk = std::move(free_.back());
      free_.pop_back();
      return chunk;
    }
    cl_int status = CL_SUCCESS;
    const cl::Buffer buffer(context_, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, chunk_bytes, nullptr,
                            &status);
    check_status(status, "clCreateBuffer");
    auto chunk = std::make_unique<ClBuffer>(buffer);
    chunk->mapped_by = queue;
    chunk->mapped = queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, chunk_bytes,
                                           nullptr, nullptr, &status);
    check_status(status, "clEnqueueMapBuffer");
    return chunk;
  }

  cl::Context context_;
  /// A transfer's callback may start another, on any thread.
  std::mutex mutex_;
  std::vector<std::unique_ptr<ClBuffer>> free_;
};

}  // namespace clpipe::core
