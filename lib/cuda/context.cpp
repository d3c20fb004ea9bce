#include "cuda/context.hpp"

#include <cmath>
#include <memory>
#include <span>

#include "base/log.hpp"
#include "cuda/node.hpp"

namespace clpipe::core {

/// A CUDA event, recorded as it is made.
class CudaContext::Marker final : public Event {
 public:
  Marker(CudaContext& context, size_t lane, unsigned flags) : context_(context) {
    const Current current(context);
    CLPIPE_CUDA(cuEventCreate, &event_, flags);
    CLPIPE_CUDA(cuEventRecord, event_, context.streams_[lane]);
  }
  Marker(const Marker&) = delete;
  ~Marker() override { CLPIPE_CUDA_TRY(cuEventDestroy, event_); }

  CUevent handle() const { return event_; }
  void wait() override {
    const Current current(context_);
    CLPIPE_CUDA(cuEventSynchronize, event_);
  }
  Times times() const override { return {}; }

  int64_t nanoseconds_since(const Marker& earlier) const {
    const Current current(context_);
    float milliseconds = 0;
    CLPIPE_CUDA(cuEventElapsedTime, &milliseconds, earlier.event_, event_);
    return std::llround(1e6 * milliseconds);
  }

 private:
  CudaContext& context_;
  CUevent event_ = nullptr;
};

/// The markers on both sides of a timed command.
class CudaContext::Span final : public Event {
 public:
  Span(CudaContext& context, std::shared_ptr<Marker> start, std::shared_ptr<Marker> end)
      : context_(context), start_(std::move(start)), end_(std::move(end)) {}

  const Marker& end() const { return *end_; }
  void wait() override { end_->wait(); }
  Times times() const override {
    end_->wait();
    const uint64_t start = context_.time_of(start_);
    return {start, start + end_->nanoseconds_since(*start_)};
  }

 private:
  CudaContext& context_;
  std::shared_ptr<Marker> start_;
  std::shared_ptr<Marker> end_;
};

class CudaContext::CudaGraph final : public Graph {
 public:
  explicit CudaGraph(CudaContext& context) : context_(context) { CLPIPE_CUDA(cuGraphCreate, &graph_, 0); }
  CudaGraph(const CudaGraph&) = delete;
  // The driver lets a launch that is under way finish.
  ~CudaGraph() override {
    if (executable_ != nullptr) CLPIPE_CUDA_TRY(cuGraphExecDestroy, executable_);
    CLPIPE_CUDA_TRY(cuGraphDestroy, graph_);
  }

  void build(std::span<const ReplayNode> nodes, const Edges& edges) {
    auto edge = edges.begin();
    std::vector<CUgraphNode> before;
    for (const ReplayNode& node : nodes) {
      before.clear();
      for (; edge != edges.end() && edge->second == nodes_.size(); ++edge)
        before.push_back(nodes_[edge->first]);
      const CUDA_KERNEL_NODE_PARAMS launch = read_node(node, context_.arguments_);
      CLPIPE_CUDA(cuGraphAddKernelNode, &nodes_.emplace_back(), graph_, before.data(), before.size(),
                  &launch);
    }
    CLPIPE_CUDA(cuGraphInstantiate, &executable_, graph_, 0);
  }

  void update(size_t index, const ReplayNode& node) override {
    const Current current(context_);
    const CUDA_KERNEL_NODE_PARAMS launch = read_node(node, context_.arguments_);
    CLPIPE_CUDA(cuGraphExecKernelNodeSetParams, executable_, nodes_[index], &launch);
  }

  void launch(size_t lane) override {
    const Current current(context_);
    CLPIPE_CUDA(cuGraphLaunch, executable_, context_.streams_[lane]);
  }

 private:
  CudaContext& context_;
  CUgraph graph_ = nullptr;
  CUgraphExec executable_ = nullptr;
  std::vector<CUgraphNode> nodes_;
};

CudaContext::CudaContext(int ordinal) {
  CLPIPE_CUDA(cuDeviceGet, &device_, ordinal);
  CLPIPE_CUDA(cuDevicePrimaryCtxRetain, &context_, device_);
}

CudaContext::~CudaContext() {
  release_when_idle([&] {
    replayer_.forget();
    epoch_.reset();
    for (CUstream stream : streams_) CLPIPE_CUDA(cuStreamDestroy, stream);
  });
  CLPIPE_CUDA_TRY(cuDevicePrimaryCtxRelease, device_);
}

size_t CudaContext::add_lane() {
  const Current current(*this);
  CUstream stream = nullptr;
  CLPIPE_CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  streams_.push_back(stream);
  return streams_.size() - 1;
}

CUstream CudaContext::stream(size_t lane) {
  replayer_.issue();
  return streams_[lane];
}

Token CudaContext::timed(size_t lane, FunctionRef<void()> submit) {
  replayer_.issue();
  auto start = std::make_shared<Marker>(*this, lane, CU_EVENT_DEFAULT);
  submit();
  replayer_.issue();
  return std::make_shared<Span>(*this, std::move(start),
                                std::make_shared<Marker>(*this, lane, CU_EVENT_DEFAULT));
}

uint64_t CudaContext::time_of(const std::shared_ptr<Marker>& marker) {
  constexpr int64_t one_second = 1'000'000'000;
  if (!epoch_) epoch_ = marker;
  const int64_t since = marker->nanoseconds_since(*epoch_);
  if (since < one_second) return epoch_time_ + since;
  epoch_ = marker;
  return epoch_time_ += since;
}

void CudaContext::release_when_idle(FunctionRef<void()> release) noexcept {
  try {
    const Current current(*this);
    replayer_.issue();
    for (CUstream stream : streams_) CLPIPE_CUDA_TRY(cuStreamSynchronize, stream);
    release();
  } catch (const std::exception& error) {
    log_detail("releasing a CUDA object: {}", error.what());
  }
}

void CudaContext::launch(size_t lane, const ReplayNode& node) {
  const Current current(*this);
  const CUDA_KERNEL_NODE_PARAMS launch = read_node(node, arguments_);
  CLPIPE_CUDA(cuLaunchKernel, launch.func, launch.gridDimX, launch.gridDimY, launch.gridDimZ,
              launch.blockDimX, launch.blockDimY, launch.blockDimZ, launch.sharedMemBytes, streams_[lane],
              launch.kernelParams, nullptr);
}

Token CudaContext::record(size_t lane) {
  return std::make_shared<Marker>(*this, lane, CU_EVENT_DISABLE_TIMING);
}

void CudaContext::wait(size_t lane, const Token& token) {
  const auto* span = dynamic_cast<const Span*>(token.get());
  const Marker& marker = span != nullptr ? span->end() : static_cast<const Marker&>(*token);
  const Current current(*this);
  CLPIPE_CUDA(cuStreamWaitEvent, streams_[lane], marker.handle(), 0);
}

std::unique_ptr<ReplayTarget::Graph> CudaContext::make_graph(std::span<const ReplayNode> nodes,
                                                             const Edges& edges) {
  log_detail("making a graph of {} launches", nodes.size());
  const Current current(*this);
  auto graph = std::make_unique<CudaGraph>(*this);
  graph->build(nodes, edges);
  return graph;
}

}  // namespace clpipe::core
