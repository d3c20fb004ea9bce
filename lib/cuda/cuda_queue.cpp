#include "cuda/cuda_queue.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>
#include <utility>

#include "base/checked.hpp"
#include "cuda/cuda_memory.hpp"

namespace clpipe::core {
namespace {

/// The host's side of one transfer. A large one goes through a ring of pinned chunks, so that the host works
/// on one while another moves.
class TransferRing {
 public:
  TransferRing(CudaQueueResources& resources, size_t total, size_t unit)
      : resources_(resources),
        total_(total),
        step_(std::min(total, std::max(chunk_bytes / unit, size_t{1}) * unit)) {
    constexpr size_t ring_size = 3;
    constexpr size_t smallest_pinned = size_t{256} << 10;
    std::vector<std::shared_ptr<std::byte>>& free = resources.free_chunks;
    // A transfer of one chunk overlaps with nothing, so it does not repay pinning a new one.
    if (total < smallest_pinned || step_ > chunk_bytes || (count() == 1 && free.empty())) {
      ordinary_ = std::make_unique_for_overwrite<std::byte[]>(step_);
      return;
    }
    while (slots_.size() < std::min(ring_size, count())) {
      if (free.empty()) free.push_back(allocate_pinned(resources.context, chunk_bytes));
      slots_.push_back({std::move(free.back())});
      free.pop_back();
    }
  }
  TransferRing(const TransferRing&) = delete;

  ~TransferRing() {
    for (Slot& slot : slots_) {
      // A callback that throws leaves a copy under way.
      if (slot.in_use) resources_.context.release_when_idle([] {});
      resources_.free_chunks.push_back(std::move(slot.memory));
    }
  }

  size_t count() const { return ceil_div(total_, step_); }
  size_t depth() const { return std::max<size_t>(slots_.size(), 1); }
  size_t offset(size_t chunk) const { return chunk * step_; }

  /// The chunk's memory, once the device is done with it.
  std::span<std::byte> settled(size_t chunk) {
    const size_t size = std::min(step_, total_ - offset(chunk));
    if (slots_.empty()) return {ordinary_.get(), size};
    Slot& slot = slots_[chunk % depth()];
    if (slot.in_use) std::exchange(slot.in_use, nullptr)->wait();
    return {slot.memory.get(), size};
  }

  /// A copy from or to ordinary memory is done with that memory when its call returns.
  void note_use(size_t chunk, size_t lane) {
    if (!slots_.empty()) slots_[chunk % depth()].in_use = resources_.context.replayer().record(lane);
  }

 private:
  static constexpr size_t chunk_bytes = size_t{16} << 20;

  struct Slot {
    std::shared_ptr<std::byte> memory;
    Token in_use;
  };

  CudaQueueResources& resources_;
  size_t total_;
  size_t step_;
  std::unique_ptr<std::byte[]> ordinary_;
  std::vector<Slot> slots_;
};

class CudaQueue final : public Queue {
 public:
  CudaQueue(CudaQueueResources& resources, bool timed)
      : resources_(resources), context_(resources.context), lane_(context_.add_lane()), timed_(timed) {}

  void launch(const Launch& launch, Token* done) override {
    command(done, [&] { static_cast<CudaKernel&>(*launch.kernel).submit(launch, lane_); });
  }

  void fill(Buffer& buffer, Range bytes, std::span<const std::byte> pattern, Token* done) override {
    command(done,
            [&] { resources_.kernels.fill(lane_, address_of(buffer) + bytes.begin, bytes.size(), pattern); });
  }

  void copy(Buffer& from, Buffer& to, const CopyShape& shape, Token* done) override {
    command(done, [&] { resources_.kernels.copy(lane_, address_of(from), address_of(to), shape); });
  }

  void write(Buffer& buffer, Range bytes, size_t unit,
             FunctionRef<void(size_t, std::span<std::byte>)> produce, Token* done) override {
    command(done, [&] {
      if (!bytes.empty())
        upload(address_of(buffer) + bytes.begin, TransferRing(resources_, bytes.size(), unit), produce);
    });
  }

  void read(Buffer& buffer, Range bytes, size_t unit,
            FunctionRef<void(size_t, std::span<const std::byte>)> consume, Token* done) override {
    command(done, [&] {
      const CUdeviceptr from = address_of(buffer) + bytes.begin;
      if (bytes.empty()) return;
      if (bytes.size() > MemoryKernels::largest_fetch || context_.may_print)
        return download(from, TransferRing(resources_, bytes.size(), unit), consume);
      alignas(16) std::array<std::byte, MemoryKernels::largest_fetch> fetched;
      resources_.kernels.fetch(lane_, from, std::span(fetched).first(bytes.size()));
      consume(0, std::span(fetched).first(bytes.size()));
    });
  }

  void read_and_finish(std::span<const Download> downloads) override {
    const CudaContext::Current current(context_);
    for (const auto& [from, offset, to] : downloads)
      CLPIPE_CUDA(cuMemcpyDtoHAsync, to.data(), address_of(*from) + offset, to.size(),
                  context_.stream(lane_));
    finish();
  }

  void map(Buffer& /*shared*/) override { throw std::logic_error("a CUDA device has no shared buffers"); }
  void unmap(Buffer& shared) override { map(shared); }

  Token record() override { return context_.replayer().record(lane_); }
  void wait(const Token& token) override { context_.replayer().wait(lane_, token); }

  // Each command of a timed queue has events of its own, so there is nothing to replay.
  void note_pass(uint64_t passes_left, bool is_outermost) override {
    context_.replayer().note_pass(timed_ ? 0 : passes_left, is_outermost);
  }

  // CUDA needs no flush, and a wait of the host issues what the Replayer holds.
  void flush() override {}

  void finish() override {
    const CudaContext::Current current(context_);
    CLPIPE_CUDA(cuStreamSynchronize, context_.stream(lane_));
  }

 private:
  template <class Submit>
  void command(Token* done, const Submit& submit) {
    if (done != nullptr && timed_) {
      *done = context_.timed(lane_, submit);
      return;
    }
    submit();
    if (done != nullptr) *done = record();
  }

  void upload(CUdeviceptr to, TransferRing&& ring, FunctionRef<void(size_t, std::span<std::byte>)> produce) {
    for (size_t k = 0; k < ring.count(); ++k) {
      const std::span<std::byte> host = ring.settled(k);
      produce(ring.offset(k), host);
      const CudaContext::Current current(context_);
      CLPIPE_CUDA(cuMemcpyHtoDAsync, to + ring.offset(k), host.data(), host.size(), context_.stream(lane_));
      ring.note_use(k, lane_);
    }
    for (size_t k = 0; k < ring.depth(); ++k) ring.settled(k);
  }

  void download(CUdeviceptr from, TransferRing&& ring,
                FunctionRef<void(size_t, std::span<const std::byte>)> consume) {
    for (size_t k = 0, asked = 0; k < ring.count(); ++k) {
      for (; asked < std::min(ring.count(), k + ring.depth()); ++asked) {
        const std::span<std::byte> host = ring.settled(asked);
        const CudaContext::Current current(context_);
        CLPIPE_CUDA(cuMemcpyDtoHAsync, host.data(), from + ring.offset(asked), host.size(),
                    context_.stream(lane_));
        ring.note_use(asked, lane_);
      }
      if (k + 1 == ring.count()) finish();
      consume(ring.offset(k), ring.settled(k));
    }
  }

  CudaQueueResources& resources_;
  CudaContext& context_;
  size_t lane_;
  bool timed_;
};

}  // namespace

std::unique_ptr<Queue> make_cuda_queue(CudaQueueResources& resources, bool timed) {
  return std::make_unique<CudaQueue>(resources, timed);
}

}  // namespace clpipe::core
