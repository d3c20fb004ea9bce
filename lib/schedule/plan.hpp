#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "schedule/effects.hpp"

namespace clpipe::core {

/// How a BoundCase is submitted. It stays a tree: loops are never unrolled.
struct Plan {
  struct Entry {
    /// Null for a step that never runs.
    const Step* step = nullptr;
    /// The innermost loop around it.
    const Step* loop = nullptr;
    size_t queue = 0;
    Effects effects;
    /// False inside a step marked `timed: false` too.
    bool timed = true;
    /// Another queue may wait for it, so it makes an event.
    bool records_event = false;
    /// A launch whose printing a check looks at. It runs alone, and in file order.
    bool captures_output = false;
    /// For a loop: the queues that get one event when it ends, since something after it may wait for them.
    std::vector<size_t> end_events;
    /// For `streams`: the earlier streams that each must let finish submitting. The rest are interleaved.
    std::vector<std::vector<size_t>> after;
  };

  struct Memory {
    /// Names that a swap can bring to one storage are in one swap set, named by one of their ids.
    size_t swap_set = 0;
    /// Some kernel may be given it, so its data is worth keeping on the device.
    bool on_device = false;
    /// Some formula names `initial(...)` of it.
    bool snapshot = false;
    /// Some kernel may be given it as an `image1d_buffer_t`.
    bool has_image_view = false;
  };

  /// Queue 0 is for steps outside any stream. A nested stream is named `outer/inner`.
  std::vector<std::string> queues;
  /// By Step::id.
  std::vector<Entry> steps;
  /// By BufferSymbol::id.
  std::vector<Memory> memory;
};

struct ScheduleOptions {
  size_t buffers = 0;
  size_t alignment = 1;
  /// Every step goes to queue 0, in file order.
  bool one_at_a_time = false;
};

/// The Plan points into `bound`.
Plan schedule(const BoundCase& bound, const ScheduleOptions& options);

}  // namespace clpipe::core
