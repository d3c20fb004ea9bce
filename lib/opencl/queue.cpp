#include "opencl/queue.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "base/checked.hpp"
#include "base/diagnostic.hpp"
#include "base/log.hpp"

namespace clpipe::core {
namespace {

/// How a transfer is cut up. Offsets count from its start.
struct Chunks {
  Chunks(const ClBuffer& buffer, Range bytes, size_t unit)
      : total(bytes.size()),
        step(buffer.image_extents
                 ? total
                 : std::min(total, std::max(PinnedPool::chunk_bytes / unit, size_t{1}) * unit)) {}

  size_t count() const { return ceil_div(total, step); }
  Range operator[](size_t k) const { return {k * step, std::min(total, (k + 1) * step)}; }

  size_t total;
  size_t step;
};

/// A CPU's driver waits by sleeping, and waking up again takes longer than a tiny kernel does.
void poll_briefly(const cl::Event& event) {
  const auto give_up_at = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE &&
         std::chrono::steady_clock::now() < give_up_at) {
    std::this_thread::yield();
  }
}

class ClQueue final : public Queue {
 public:
  ClQueue(cl::CommandQueue queue, PinnedPool* pinned, bool polls)
      : queue_(std::move(queue)), pinned_(pinned), polls_(polls) {}
  // PoCL crashes if the process ends under a running kernel.
  ~ClQueue() override {
    try {
      finish_at(nullptr);
    } catch (const std::exception& error) {
      log_detail("closing a queue: {}", error.what());
    }
  }

  void launch(const Launch& launch, Token* done) override {
    auto& kernel = static_cast<ClKernel&>(*launch.kernel);
    kernel.set_arguments(launch.arguments);
    const LaunchSize& size = launch.size;
    const bool has_offset = (size.offset[0] | size.offset[1] | size.offset[2]) != 0;
    submit("clEnqueueNDRangeKernel", done, clEnqueueNDRangeKernel, kernel.handle(),
           static_cast<cl_uint>(size.rank), has_offset ? size.offset.data() : nullptr, size.global.data(),
           size.local[0] != 0 ? size.local.data() : nullptr);
  }

  void fill(Buffer& buffer, Range bytes, std::span<const std::byte> pattern, Token* done) override {
    if (bytes.empty()) return skip(done);
    submit("clEnqueueFillBuffer", done, clEnqueueFillBuffer, handle_of(buffer), pattern.data(),
           pattern.size(), bytes.begin, bytes.size());
  }

  void copy(Buffer& from, Buffer& to, const CopyShape& shape, Token* done) override {
    if (shape.bytes == 0 || shape.rows == 0) return skip(done);
    if (shape.rows > 1 && copy_rectangle(from, to, shape, done)) return;
    Token first;
    for (size_t row = 0; row < shape.rows; ++row) {
      Token* const wanted = row + 1 == shape.rows ? done : row == 0 && done != nullptr ? &first : nullptr;
      submit("clEnqueueCopyBuffer", wanted, clEnqueueCopyBuffer, handle_of(from), handle_of(to),
             shape.from_offset + row * shape.from_pitch, shape.to_offset + row * shape.to_pitch, shape.bytes);
    }
    if (first) event_of(*done).first = event_of(first).last;
  }

  void write(Buffer& buffer, Range bytes, size_t unit,
             FunctionRef<void(size_t, std::span<std::byte>)> produce, Token* done) override {
    if (bytes.empty()) return skip(done);
    auto& target = static_cast<ClBuffer&>(buffer);
    const Chunks chunks(target, bytes, unit);
    Staging staging(*this, chunks);
    for (size_t k = 0; k < chunks.count(); ++k) {
      std::byte* const host = staging.settled(k);
      produce(chunks[k].begin, {host, chunks[k].size()});
      staging.used(k,
                   send(target, bytes.begin + chunks[k].begin, {host, chunks[k].size()}, staging.mode(done)));
    }
    staging.settled(chunks.count() - 1);
    if (done != nullptr) *done = staging.whole();
  }

  void read(Buffer& buffer, Range bytes, size_t unit,
            FunctionRef<void(size_t, std::span<const std::byte>)> consume, Token* done) override {
    if (bytes.empty()) return skip(done);
    auto& source = static_cast<ClBuffer&>(buffer);
    const Chunks chunks(source, bytes, unit);
    Staging staging(*this, chunks);
    for (size_t k = 0, asked = 0; k < chunks.count(); ++k) {
      for (; asked < std::min(chunks.count(), k + staging.depth()); ++asked) {
        const std::span host(staging.settled(asked), chunks[asked].size());
        staging.used(asked, fetch(source, bytes.begin + chunks[asked].begin, host, staging.mode(done)));
      }
      consume(chunks[k].begin, {staging.settled(k), chunks[k].size()});
    }
    if (done != nullptr) *done = staging.whole();
  }

  void map(Buffer& shared) override {
    auto& buffer = static_cast<ClBuffer&>(shared);
    if (buffer.mapped != nullptr) return;
    const auto map_whole = [&](cl_command_queue queue, cl_uint count, const cl_event* waits,
                               cl_event* event) {
      cl_int status = CL_SUCCESS;
      buffer.mapped = clEnqueueMapBuffer(queue, buffer.memory(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                         buffer.host.size(), count, waits, event, &status);
      return status;
    };
    submit("clEnqueueMapBuffer", nullptr, map_whole);
    buffer.mapped_by = queue_;
    if (buffer.mapped != buffer.host.data()) {
      throw Error(Fault::driver, {.message = "clEnqueueMapBuffer moved a buffer out of the host's memory"});
    }
  }

  void unmap(Buffer& shared) override {
    auto& buffer = static_cast<ClBuffer&>(shared);
    if (buffer.mapped == nullptr) return;
    submit("clEnqueueUnmapMemObject", nullptr, clEnqueueUnmapMemObject, buffer.memory(),
           std::exchange(buffer.mapped, nullptr));
  }

  Token record() override {
    Token token;
    submit("clEnqueueMarkerWithWaitList", &token, clEnqueueMarkerWithWaitList);
    return token;
  }

  // The next command waits, and the queue's order holds the rest. A barrier would cost a command of its own.
  void wait(const Token& token) override {
    awaited_handles_.push_back(event_of(token).last());
    awaited_.push_back(token);
  }

  void flush() override { check_status(queue_.flush(), "clFlush"); }

  void finish() override { finish_at(nullptr); }

  void read_and_finish(std::span<const Download> downloads) override {
    Token last;
    cl_int status = CL_SUCCESS;
    for (const Download& each : downloads) {
      status =
          try_submit(&each == &downloads.back() ? &last : nullptr, clEnqueueReadBuffer, handle_of(*each.from),
                     cl_bool{CL_FALSE}, each.offset, each.to.size(), each.to.data());
      if (status != CL_SUCCESS) break;
    }
    if (status == CL_SUCCESS && queue_.flush() == CL_SUCCESS) {
      if (last && polls_) poll_briefly(event_of(last).last);
    }
    // Even after a refusal, the reads before it must not outlast their memory.
    finish_at(std::move(last));
    check_status(status, "clEnqueueReadBuffer");
  }

 private:
  struct TransferMode {
    cl_bool blocks;
    bool makes_event;
  };

  /// The host memory of one transfer: a ring of pinned chunks, or one ordinary chunk that is moved at once.
  class Staging {
   public:
    Staging(ClQueue& owner, const Chunks& chunks) : owner_(owner) {
      constexpr size_t ring_size = 3;
      PinnedPool* const pool = owner.pinned_;
      if (pool == nullptr || chunks.step > PinnedPool::chunk_bytes || !pool->suits(chunks.total)) {
        ordinary_ = std::make_unique_for_overwrite<std::byte[]>(chunks.step);
        return;
      }
      while (ring_.size() < std::min(ring_size, chunks.count())) {
        ring_.push_back(std::make_unique<PinnedPool::Loan>(*pool, owner.queue_));
      }
    }

    size_t depth() const { return std::max<size_t>(ring_.size(), 1); }
    TransferMode mode(const Token* done) const {
      return {static_cast<cl_bool>(ring_.empty()), !ring_.empty() || done != nullptr};
    }
    std::byte* settled(size_t chunk) {
      return ring_.empty() ? ordinary_.get() : ring_[chunk % depth()]->settled();
    }

    void used(size_t chunk, Token command) {
      if (chunk == 0) first_ = command;
      last_ = std::move(command);
      if (ring_.empty()) return;
      ring_[chunk % depth()]->in_use = event_of(last_).last;
      owner_.flush();
    }

    Token whole() {
      if (first_ != last_) event_of(last_).first = event_of(first_).last;
      return last_;
    }

   private:
    ClQueue& owner_;
    std::unique_ptr<std::byte[]> ordinary_;
    std::vector<std::unique_ptr<PinnedPool::Loan>> ring_;
    Token first_;
    Token last_;
  };

  static ClEvent& event_of(const Token& token) { return static_cast<ClEvent&>(*token); }

  /// Every enqueueing call starts with the queue, and ends with a wait list and an event.
  template <class Call, class... Arguments>
  cl_int try_submit(Token* done, Call call, Arguments... arguments) {
    if (done == nullptr && awaited_.empty()) [[likely]] {
      return call(queue_(), arguments..., 0, nullptr, nullptr);
    }
    auto event = done != nullptr ? std::make_shared<ClEvent>() : nullptr;
    const cl_int status =
        call(queue_(), arguments..., static_cast<cl_uint>(awaited_.size()),
             awaited_.empty() ? nullptr : awaited_handles_.data(), event ? &event->last() : nullptr);
    if (status != CL_SUCCESS) return status;
    awaited_.clear();
    awaited_handles_.clear();
    if (done != nullptr) *done = std::move(event);
    return status;
  }

  template <class Call, class... Arguments>
  void submit(const char* name, Token* done, Call call, Arguments... arguments) {
    check_status(try_submit(done, call, arguments...), name);
  }

  /// Waits for `last`, the event of the queue's last command, or else for a new marker. clFinish alone is not
  /// enough: in Mesa 22's rusticl it does not wait for commands that have been flushed. It is still called,
  /// since its status tells more of a kernel's fault than an event's does.
  void finish_at(Token last) {
    const cl_int marked = last ? CL_SUCCESS : try_submit(&last, clEnqueueMarkerWithWaitList);
    check_status(queue_.finish(), "clFinish");
    check_status(marked, "clEnqueueMarkerWithWaitList");
    last->wait();
  }

  /// OpenCL refuses a command with nothing to do.
  void skip(Token* done) {
    if (done != nullptr) *done = record();
  }

  /// False if the driver turns it down. Drivers test bounds and overlap by whole rows, and so refuse some
  /// rectangles that are sound.
  bool copy_rectangle(Buffer& from, Buffer& to, const CopyShape& shape, Token* done) {
    if (std::min(shape.from_pitch, shape.to_pitch) < shape.bytes) return false;
    // PoCL 3.1 crashes on a rectangle in a part, so the whole buffer is named.
    const auto corner_in = [](Buffer& side, size_t offset, size_t pitch) {
      const auto& buffer = static_cast<ClBuffer&>(side);
      const size_t at = buffer.start + offset;
      return std::pair(buffer.whole() != nullptr ? buffer.whole() : buffer.memory(),
                       std::array<size_t, 3>{at % pitch, at / pitch, 0});
    };
    const auto [source, from_origin] = corner_in(from, shape.from_offset, shape.from_pitch);
    const auto [target, to_origin] = corner_in(to, shape.to_offset, shape.to_pitch);
    if (source == target && shape.from_pitch != shape.to_pitch) return false;
    const size_t extents[] = {shape.bytes, shape.rows, 1};
    const cl_int status =
        try_submit(done, clEnqueueCopyBufferRect, source, target, from_origin.data(), to_origin.data(),
                   extents, shape.from_pitch, size_t{0}, shape.to_pitch, size_t{0});
    if (status == CL_MEM_COPY_OVERLAP || status == CL_INVALID_VALUE) return false;
    check_status(status, "clEnqueueCopyBufferRect");
    return true;
  }

  Token send(ClBuffer& buffer, size_t offset, std::span<std::byte> host, TransferMode mode) {
    Token token;
    Token* const done = mode.makes_event ? &token : nullptr;
    if (buffer.image_extents) {
      submit("clEnqueueWriteImage", done, clEnqueueWriteImage, buffer.memory(), mode.blocks, corner,
             buffer.image_extents->data(), size_t{0}, size_t{0}, host.data());
    } else {
      submit("clEnqueueWriteBuffer", done, clEnqueueWriteBuffer, buffer.memory(), mode.blocks, offset,
             host.size(), host.data());
    }
    return token;
  }

  Token fetch(ClBuffer& buffer, size_t offset, std::span<std::byte> host, TransferMode mode) {
    Token token;
    Token* const done = mode.makes_event ? &token : nullptr;
    if (buffer.image_extents) {
      submit("clEnqueueReadImage", done, clEnqueueReadImage, buffer.memory(), mode.blocks, corner,
             buffer.image_extents->data(), size_t{0}, size_t{0}, host.data());
    } else {
      submit("clEnqueueReadBuffer", done, clEnqueueReadBuffer, buffer.memory(), mode.blocks, offset,
             host.size(), host.data());
    }
    return token;
  }

  static constexpr size_t corner[3] = {};

  cl::CommandQueue queue_;
  PinnedPool* pinned_;
  bool polls_;
  std::vector<Token> awaited_;
  std::vector<cl_event> awaited_handles_;
};

}  // namespace

std::unique_ptr<Queue> make_opencl_queue(const cl::Context& context, const cl::Device& device, bool timed,
                                         PinnedPool* pinned) {
  cl_int status = CL_SUCCESS;
  const cl_command_queue_properties properties = timed ? CL_QUEUE_PROFILING_ENABLE : 0;
  cl::CommandQueue queue(context, device, properties, &status);
  check_status(status, "clCreateCommandQueue");
  const bool is_cpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
  return std::make_unique<ClQueue>(std::move(queue), pinned, is_cpu);
}

}  // namespace clpipe::core
