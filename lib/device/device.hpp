#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/function_ref.hpp"
#include "data/region.hpp"
#include "device/device_info.hpp"
#include "device/signature.hpp"

namespace clpipe::core {

// The whole of what clpipe asks of a device. A call that fails throws an Error with no place, which names
// the call and the driver's code: Fault::driver, unless the device is sure to be unharmed. Any of these
// objects may be dropped while commands that use it are in flight, and none may outlive its Device.

/// Something that a kernel can be given. Its id is never used again, though its address may be.
class DeviceObject {
 public:
  virtual ~DeviceObject() = default;

  uint64_t id() const { return id_; }

 private:
  static inline std::atomic<uint64_t> last_id = 0;
  uint64_t id_ = ++last_id;
};

/// A buffer, a part of one, or an image.
class Buffer : public DeviceObject {};

class Sampler : public DeviceObject {};

/// A point in a Queue.
class Event {
 public:
  /// Nanoseconds on the device's clock.
  struct Times {
    uint64_t start = 0;
    uint64_t end = 0;
  };

  virtual ~Event() = default;
  /// Blocks the host until the point is reached, flushing its queue.
  virtual void wait() = 0;
  /// Only for a finished command of a timed queue.
  virtual Times times() const = 0;
};
using Token = std::shared_ptr<Event>;

/// One entry point of a Program. Launching it is cheapest when few arguments differ from its last launch.
class Kernel {
 public:
  virtual ~Kernel() = default;

  virtual size_t max_work_group_size() const = 0;
  /// What the kernel declares itself, apart from arguments.
  virtual size_t own_local_memory() const = 0;
  /// For CUDA C++ only. Each launch gets one more Memory argument, at the end, which is copied to this
  /// variable of the module before the kernel runs.
  virtual void add_symbol(const std::string& /*module_name*/, const std::string& /*source_name*/) {}
};

struct LaunchSize {
  size_t rank = 1;
  std::array<size_t, 3> global{1, 1, 1};
  /// All 0 leaves it to the driver.
  std::array<size_t, 3> local{};
  std::array<size_t, 3> offset{};
};

/// Everything about one launch, so that a back end can compare it with an earlier one, or keep it.
struct Launch {
  using Value = std::vector<std::byte>;
  /// A buffer or an image; or a null pointer.
  struct Memory {
    explicit Memory(Buffer* given = nullptr) : buffer(given), id(given != nullptr ? given->id() : 0) {}
    bool operator==(const Memory& other) const { return id == other.id; }

    Buffer* buffer;
    uint64_t id;
  };
  struct Local {
    bool operator==(const Local&) const = default;

    size_t bytes = 0;
  };
  struct Sampling {
    explicit Sampling(Sampler& given) : sampler(&given), id(given.id()) {}
    bool operator==(const Sampling& other) const { return id == other.id; }

    Sampler* sampler;
    uint64_t id;
  };
  using Argument = std::variant<Value, Memory, Local, Sampling>;

  template <class T>
  static Value value_of(const T& value) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    return {bytes.begin(), bytes.end()};
  }

  Kernel* kernel = nullptr;
  LaunchSize size;
  /// One for each parameter.
  std::vector<Argument> arguments;
};

/// `rows` runs of `bytes` bytes, a pitch apart on each side. Within one buffer the pitches are equal.
struct CopyShape {
  size_t from_offset = 0;
  size_t to_offset = 0;
  size_t bytes = 0;
  size_t rows = 1;
  size_t from_pitch = 0;
  size_t to_pitch = 0;
};

/// Bytes of a buffer, from `offset` on, and where on the host they go. For a shared buffer that is not
/// mapped, `to` may be those very bytes: OpenCL then brings them up to date in place, and there is nothing to
/// unmap.
struct Download {
  Buffer* from = nullptr;
  size_t offset = 0;
  std::span<std::byte> to;
};

/// Commands that run in order. One that takes `done` makes an event only if that is not null.
/// An image is moved only whole, and only by `write` and `read`.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual void launch(const Launch& launch, Token* done) = 0;
  /// The pattern's size is a power of two up to 128, and divides both ends of `bytes`.
  virtual void fill(Buffer& buffer, Range bytes, std::span<const std::byte> pattern, Token* done) = 0;
  virtual void copy(Buffer& from, Buffer& to, const CopyShape& shape, Token* done) = 0;

  /// The host's side is met in chunks, in order, each a multiple of `unit` bytes and named by its offset from
  /// `bytes.begin`; a large transfer overlaps with the callback. `done` is the last chunk's, but its times
  /// cover them all. When a `read` of any bytes returns, it and the commands before it have finished. When a
  /// `write` returns, the driver has taken the bytes, but may not have started on it or on earlier commands.
  virtual void write(Buffer& buffer, Range bytes, size_t unit,
                     FunctionRef<void(size_t, std::span<std::byte>)> produce, Token* done) = 0;
  virtual void read(Buffer& buffer, Range bytes, size_t unit,
                    FunctionRef<void(size_t, std::span<const std::byte>)> consume, Token* done) = 0;

  /// The host may touch a shared buffer's memory only after `map` returns and before `unmap` is called.
  /// `map` waits for the commands before it, and `unmap` waits for nothing.
  virtual void map(Buffer& shared) = 0;
  virtual void unmap(Buffer& shared) = 0;

  /// The point after every command so far.
  virtual Token record() = 0;
  /// Holds later commands until `token`. The caller must have flushed the queue that it came from.
  virtual void wait(const Token& token) = 0;
  /// Says that a pass of a loop begins, with `passes_left` to go, this one included; or, with 0, that an
  /// outermost loop has ended. A back end may use this to replay launches. It changes no result.
  virtual void note_pass(uint64_t /*passes_left*/, bool /*is_outermost*/) {}
  virtual void flush() = 0;
  virtual void finish() = 0;
  /// Reads after the commands so far, and finishes, for the price of one wait. Not for images.
  virtual void read_and_finish(std::span<const Download> downloads) = 0;
};

struct ImageFormat {
  Type type;
  /// Rank 1 to 3, width last.
  Shape shape;
  ImageValues values = ImageValues::raw;
  /// The first axis counts the layers of an array of images.
  bool layers = false;
  /// If it is set, the image is 1D and shows this buffer's own bytes.
  Buffer* buffer = nullptr;
};

class Program {
 public:
  virtual ~Program() = default;

  /// Only for a program built from source. Names are the compiler's, and a parameter whose type is not
  /// built in may have only its `type_name`.
  virtual std::vector<Signature> signatures() const = 0;
  /// `name` is a Signature's.
  virtual std::unique_ptr<Kernel> make_kernel(const std::string& name) = 0;
  /// What `Device::build` takes as ProgramForm::binary; empty if the driver gives none.
  virtual std::string binary() const = 0;
  /// It may have program-scope variables. Some drivers count `__constant` ones too.
  virtual bool has_variables() const = 0;
  /// Runs one item of a kernel whose only parameter points to `count` zeroed `ulong`s, and returns them.
  /// This is how the compiler is asked about types.
  virtual std::vector<uint64_t> evaluate(const std::string& name, size_t count) = 0;
};

/// `source` is OpenCL C, and `cubin` is what NVRTC makes of CUDA C++.
enum class ProgramForm : uint8_t { source, spirv, binary, cubin };

struct BuildOutcome {
  /// Null if the compiler refused.
  std::unique_ptr<Program> program;
  std::string log;
  /// It was the options that it refused.
  bool bad_options = false;
};

struct CompilerInfo {
  /// Differs between any two compilers or devices that might make different binaries of one source.
  std::string identity;
  /// Asking for a binary compiles every kernel of the program, used or not.
  bool binaries_are_slow = false;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;

  virtual std::unique_ptr<Queue> make_queue(bool timed) = 0;
  /// `bytes` is never 0.
  virtual std::unique_ptr<Buffer> make_buffer(size_t bytes) = 0;
  /// A buffer that starts as a copy of `contents`, which is not empty. It takes no command.
  virtual std::unique_ptr<Buffer> make_buffer_from(std::span<const std::byte> contents) = 0;
  /// A buffer in `memory`, which is page-aligned, and is kept until the device is done with it.
  virtual std::unique_ptr<Buffer> make_shared_buffer(std::shared_ptr<std::byte> memory, size_t bytes) = 0;
  /// `bytes.begin` is a multiple of the device's alignment.
  virtual std::unique_ptr<Buffer> make_part(Buffer& whole, Range bytes) = 0;
  /// A format or size that the device lacks is a run error that says so.
  virtual std::unique_ptr<Buffer> make_image(const ImageFormat& format) = 0;
  virtual std::unique_ptr<Sampler> make_sampler(const SamplerMode& mode) = 0;

  virtual const CompilerInfo& compiler() const = 0;
  /// A program that does not compile, or a binary that the driver does not take, is an outcome and no Error.
  virtual BuildOutcome build(ProgramForm form, std::string_view bytes, const std::string& options) = 0;
};

}  // namespace clpipe::core
