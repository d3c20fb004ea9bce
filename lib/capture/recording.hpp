#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "data/scalar.hpp"
#include "data/terms.hpp"

namespace clpipe::core {

// What the capture layer writes inside a program, and `clpipe capture` reads afterwards. A recording is a
// folder. It has one `control` file, and for each process that used OpenCL an `N.log` of records, in an order
// in which the commands could have run, and an `N.data` of the bytes that they refer to.

/// The environment variable that names the folder.
constexpr const char* recording_variable = "CLPIPE_RECORDING";

/// The `control` file, which every process maps.
struct RecordingControl {
  /// Names of the kernels to keep, each between blanks. If it is empty, all are kept.
  std::array<char, 4096> kernels{};
  /// The launches to keep, counted from 1 among those kernels.
  uint64_t first = 1;
  uint64_t last = UINT64_MAX;
  uint64_t byte_limit = 0;
  bool refuses_binaries = false;

  std::atomic<uint64_t> layers_loaded = 0;
  std::atomic<uint64_t> logs = 0;
  std::atomic<uint64_t> launches = 0;
  std::atomic<uint64_t> matching_launches = 0;
  std::atomic<uint64_t> bytes = 0;
  /// Nothing more is recorded once this is set. The next two give the reason, if it is a fault.
  std::atomic<bool> has_stopped = false;
  std::atomic<bool> is_full = false;
  std::atomic<int> write_error = 0;

  /// Whether only some launches are kept. Transfers are then left out, and memory is read around the
  /// launches.
  bool selects() const { return kernels[0] != 0 || first != 1 || last != UINT64_MAX; }
};

/// The start of a log, which the process maps. Each record is its size as a `uint64_t`, then a packed
/// CaptureRecord. The first `flushed` bytes of records follow this header, and the rest are in its `tail`.
struct RecordingHeader {
  std::atomic<uint64_t> length = 0;
  std::atomic<uint64_t> flushed = 0;
  std::array<char, 64 << 10> tail{};
  /// No launch with a higher number than this has started.
  std::atomic<uint64_t> reached = 1;
};

/// A run of bytes in a data file. Equal bytes are usually stored once.
struct RecordedBytes {
  uint64_t offset = 0;
  uint64_t size = 0;

  auto operator<=>(const RecordedBytes&) const = default;
};

/// Slices of rows of bytes in a buffer, or in an image whose pixels are laid out with no gaps.
struct MemoryBox {
  uint64_t memory = 0;
  uint64_t offset = 0;
  uint64_t width = 0;
  uint64_t rows = 1;
  uint64_t slices = 1;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;

  uint64_t size() const { return width * rows * slices; }
  bool is_contiguous() const {
    return (rows == 1 || row_pitch == width) && (slices == 1 || slice_pitch == width * rows);
  }
  /// Where a row starts. Rows are counted through all the slices.
  uint64_t row_offset(uint64_t row) const {
    return offset + row / rows * slice_pitch + row % rows * row_pitch;
  }

  bool operator==(const MemoryBox&) const = default;
};

struct RecordedPixel {
  Scalar scalar = Scalar::u8;
  uint8_t lanes = 1;
  ImageValues values = ImageValues::raw;
};

/// A buffer or an image. It is recorded before its first use, and numbered from 0.
struct RecordedMemory {
  uint64_t size = 0;
  /// Set for an image, which has `rank` extents with the width first.
  std::optional<RecordedPixel> pixel;
  size_t rank = 0;
  std::array<size_t, 3> extents{1, 1, 1};
  /// Its last extent counts the images of an array.
  bool is_array = false;
};

/// A program with all its headers. It names no folder, and is numbered from 0.
struct RecordedProgram {
  /// The sources that were compiled, or one SPIR-V module.
  std::vector<std::string> units;
  /// File names and their text.
  std::vector<std::pair<std::string, std::string>> headers;
  std::string options;
  bool is_spirv = false;

  auto operator<=>(const RecordedProgram&) const = default;
};

void fields(auto& visit, RecordedProgram& program) {
  visit("units", program.units);
  visit("headers", program.headers);
  visit("options", program.options);
  visit("is_spirv", program.is_spirv);
}

/// A kernel, numbered from 0, and the device that it was first launched on.
struct RecordedKernel {
  uint64_t program = 0;
  std::string name;
  std::string device;
};

void fields(auto& visit, RecordedKernel& kernel) {
  visit("program", kernel.program);
  visit("name", kernel.name);
  visit("device", kernel.device);
}

struct RecordedArgument {
  /// Some of a buffer, or an image. A 1-D image that lies in a buffer has that buffer and a `pixel`.
  struct Memory {
    uint64_t memory = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
    std::optional<RecordedPixel> pixel;
  };
  /// A size with no value: `__local` memory, or a null pointer.
  struct Size {
    uint64_t bytes = 0;
  };

  /// The value as it was passed. It is also kept for what looks like a handle, which only the kernel's
  /// signature can confirm.
  std::string bytes;
  std::variant<std::monostate, Memory, Size, SamplerMode> meaning;
};

void fields(auto& visit, RecordedArgument& argument) {
  visit("bytes", argument.bytes);
  visit("meaning", argument.meaning);
}

struct RecordedLaunch {
  /// Counts the log's launches from 1.
  uint64_t number = 0;
  uint64_t kernel = 0;
  size_t rank = 1;
  /// The global size, the local size and the offset. One that was not given is all 0.
  std::array<std::array<size_t, 3>, 3> sizes{};
  std::vector<RecordedArgument> arguments;
};

void fields(auto& visit, RecordedLaunch& launch) {
  visit("number", launch.number);
  visit("kernel", launch.kernel);
  visit("rank", launch.rank);
  visit("sizes", launch.sizes);
  visit("arguments", launch.arguments);
}

/// The box is set to `data`, which is repeated if it is shorter.
struct RecordedWrite {
  MemoryBox box;
  RecordedBytes data;
};

struct RecordedCopy {
  MemoryBox from;
  MemoryBox to;
};

/// The box held `data`.
struct RecordedRead {
  enum class Cause : uint8_t {
    program,   ///< The program read it.
    boundary,  ///< The layer read it, since its next change or the program's own look at it is not recorded.
    end,       ///< The layer read it, since the program had finished with it and may have read no result.
  };

  MemoryBox box;
  RecordedBytes data;
  Cause cause = Cause::program;
};

/// A sentence about something that cannot be replayed.
struct RecordedGap {
  std::string what;
};

void fields(auto& visit, RecordedGap& gap) { visit("what", gap.what); }

using CaptureRecord = std::variant<RecordedMemory, RecordedProgram, RecordedKernel, RecordedLaunch,
                                   RecordedWrite, RecordedCopy, RecordedRead, RecordedGap>;

}  // namespace clpipe::core
