#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "device/device.hpp"

namespace clpipe::core {

/// A Device with no driver. It holds real bytes, and logs what it was asked. It is as lazy as OpenCL allows:
/// a command runs only once the host waits for it, or for a command that must come after it. What OpenCL
/// forbids, such as a range outside its buffer or a command on a mapped one, is a std::logic_error. One
/// thread at a time may use it; separate ones share nothing.
class RecordingDevice final : public Device {
 public:
  /// Bytes of a whole buffer, even where the command named a part of it. Buffers count from 0, as they are
  /// made.
  struct Touch {
    size_t buffer = 0;
    Range bytes;

    bool overlaps(const Touch& other) const { return buffer == other.buffer && bytes.overlaps(other.bytes); }
  };

  struct Command {
    /// `wait` holds a queue until an event, and `host_wait` holds the host.
    enum class Kind : uint8_t {
      launch,
      fill,
      copy,
      write,
      read,
      map,
      unmap,
      record,
      wait,
      flush,
      finish,
      host_wait
    };

    Kind kind = Kind::launch;
    /// Queues count from 0, as they are made. For `host_wait`, it is the event's queue.
    size_t queue = 0;
    std::string kernel;
    /// A kernel reads every buffer it is given, and writes those whose Parameter is not `read`.
    /// `map` and `unmap` write their whole buffer.
    std::vector<Touch> reads;
    std::vector<Touch> writes;
    bool made_event = false;
    /// For the two waits, the place in the log of the command that made the event.
    std::optional<size_t> awaited;

    /// The host goes on only once this command and those before it in its queue are over. A `host_wait` does
    /// that for the command that it awaits.
    bool blocks_host() const { return kind == Kind::read || kind == Kind::map || kind == Kind::finish; }
  };

  /// What a kernel's body gets. It is called once for the whole range.
  struct Launch {
    LaunchSize size;
    /// For each parameter, the bytes of its buffer, value or local memory; empty for a null pointer.
    std::vector<std::span<std::byte>> arguments;

    template <class T>
    std::span<T> buffer(size_t index) const {
      return {reinterpret_cast<T*>(arguments.at(index).data()), arguments.at(index).size() / sizeof(T)};
    }
    template <class T>
    T value(size_t index) const {
      T result;
      std::memcpy(&result, arguments.at(index).data(), sizeof result);
      return result;
    }
  };
  using Body = std::function<void(const Launch&)>;

  struct Counts {
    /// Calls of `write` and `read`.
    size_t uploads = 0;
    size_t downloads = 0;
    size_t bytes_uploaded = 0;
    size_t bytes_downloaded = 0;
    size_t source_builds = 0;
    size_t binary_builds = 0;
    /// Arguments that differed from those of their kernel's last launch.
    size_t arguments_set = 0;
    /// Every call that can fail.
    size_t calls = 0;
  };

  RecordingDevice();

  /// Every program has every kernel, whatever its source.
  void add_kernel(Signature signature, Body body);
  /// With a signature such as `axpy(float alpha, const float* x, float* y, local int* scratch)`. A pointer is
  /// global unless it says `local` or `constant`. Types are scalars, vectors, `void`, `image2d_t` and its
  /// kin, and `sampler_t`.
  void add_kernel(std::string_view signature, Body body);

  /// Set these before use: `little_endian`, `shares_host_memory`, `alignment` and the rest.
  DeviceInfo settings;
  CompilerInfo compiler_settings;
  /// What a build from source answers.
  std::string build_log;
  bool builds_fail = false;
  bool takes_binaries = true;
  bool programs_have_variables = false;
  /// Programs with no variables claim to have some, as they do where `__constant` data is counted.
  bool counts_constants = false;
  /// Transfers meet their callback in chunks of about this size.
  size_t chunk_bytes = size_t{1} << 16;
  /// The call that brings `counts.calls` to this throws an Error with Fault::driver, and does nothing. 0 is
  /// never.
  size_t failing_call = 0;

  std::vector<Command> log;
  Counts counts;

  const DeviceInfo& info() const override { return settings; }
  const CompilerInfo& compiler() const override { return compiler_settings; }
  std::unique_ptr<Queue> make_queue(bool timed) override;
  std::unique_ptr<Buffer> make_buffer(size_t bytes) override;
  std::unique_ptr<Buffer> make_buffer_from(std::span<const std::byte> contents) override;
  std::unique_ptr<Buffer> make_shared_buffer(std::shared_ptr<std::byte> memory, size_t bytes) override;
  std::unique_ptr<Buffer> make_part(Buffer& whole, Range bytes) override;
  std::unique_ptr<Buffer> make_image(const ImageFormat& format) override;
  std::unique_ptr<Sampler> make_sampler(const SamplerMode& mode) override;
  BuildOutcome build(ProgramForm form, std::string_view bytes, const std::string& options) override;

 private:
  struct Entry {
    Signature signature;
    Body body;
  };
  /// A command that has not run. `command` is its place in the log.
  struct Pending {
    size_t command = 0;
    std::function<void()> work;
  };
  class FakeEvent;
  class FakeKernel;
  class FakeProgram;
  class FakeQueue;

  void count_call(std::string_view name);
  bool has_run(size_t queue, size_t command) const;
  /// Runs a queue's commands up to and including that one.
  void run_through(size_t queue, size_t command);

  std::map<std::string, Entry> kernels_;
  size_t buffers_made_ = 0;
  /// By queue.
  std::vector<std::deque<Pending>> pending_;
};

}  // namespace clpipe::core
