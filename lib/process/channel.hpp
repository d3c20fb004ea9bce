#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/descriptor.hpp"

namespace clpipe::core {

// What passes between clpipe and a worker. Frames go both ways on descriptors of their own, so nothing that a
// kernel prints can be taken for one.

constexpr int worker_request_descriptor = 3;
constexpr int worker_reply_descriptor = 4;
/// A worker writes this to its standard output after each task, and before the task's reply.
constexpr std::string_view end_of_task_output =
    "\xff\x01\xfe"
    "clpipe"
    "\xfd\x02\xfc";

enum class FrameKind : uint8_t {
  // To a worker.
  setup,
  task,
  // From a worker. The greeting comes first.
  greeting,
  hidden_file,
  reply,
  last_reply,
};

struct ChannelFrame {
  FrameKind kind = FrameKind::task;
  std::string_view payload;
};

void append_frame(std::string& bytes, FrameKind kind, std::string_view payload);

/// Appends what one `read` gives. False at the end of the stream.
bool read_some(int descriptor, std::string& bytes);

class FrameReader {
 public:
  /// One `read`, which ends the life of earlier payloads. False at the end of the stream.
  bool fill(int descriptor);
  std::optional<ChannelFrame> next();

 private:
  std::string bytes_;
  size_t taken_ = 0;
};

}  // namespace clpipe::core
