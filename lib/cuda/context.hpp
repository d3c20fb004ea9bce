#pragma once

#include "base/function_ref.hpp"
#include "cuda/driver.hpp"
#include "replay/replayer.hpp"

#include <memory>
#include <span>
#include <vector>

namespace clpipe::core {

/// One GPU's primary context, which other CUDA code in the process shares, with its streams. A "lane" is
/// the index of a stream. Launches go through the Replayer, which may hold them back to make a graph.
class CudaContext final : private ReplayTarget {
 public:
  /// Makes the context this thread's own for a while. Every call of the driver needs one.
  class Current {
   public:
    explicit Current(const CudaContext& context) { CLPIPE_CUDA(cuCtxPushCurrent, context.context_); }
    Current(const Current&) = delete;
    ~Current() { CLPIPE_CUDA_TRY(cuCtxPopCurrent, nullptr); }
  };

  explicit CudaContext(int ordinal);
  CudaContext(const CudaContext&) = delete;
  ~CudaContext() override;

  Replayer& replayer() { return replayer_; }
  size_t add_lane();
  /// Issues the launches that the Replayer is holding back, and returns the lane's stream.
  CUstream stream(size_t lane);
  /// Runs `submit`, and returns an event with the start and end times of the commands that it put in the
  /// lane.
  Token timed(size_t lane, FunctionRef<void()> submit);
  /// For a destructor: waits until the device is idle, and then runs `release`. It throws nothing.
  void release_when_idle(FunctionRef<void()> release) noexcept;

  /// Some kernel may call printf, whose lines appear only when the host waits for a stream.
  bool may_print = false;

 private:
  class Marker;
  class Span;
  class CudaGraph;

  void launch(size_t lane, const ReplayNode& node) override;
  Token record(size_t lane) override;
  void wait(size_t lane, const Token& token) override;
  std::unique_ptr<Graph> make_graph(std::span<const ReplayNode> nodes, const Edges& edges) override;
  /// When the device reached a timed marker, in nanoseconds.
  uint64_t time_of(const std::shared_ptr<Marker>& marker);

  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  std::vector<CUstream> streams_;
  std::vector<void*> arguments_;
  /// CUDA gives only differences of times, as floats. So they count from a recent marker, whose time is
  /// known.
  std::shared_ptr<Marker> epoch_;
  uint64_t epoch_time_ = uint64_t{1} << 40;
  Replayer replayer_{*this, {}};
};

}  // namespace clpipe::core
