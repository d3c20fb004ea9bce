#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bind/bound_case.hpp"

namespace clpipe::core {

struct MemoryUse {
  static constexpr Range everything{0, SIZE_MAX};

  BufferRef buffer;
  /// Less than everything only for a constant, contiguous, aligned region.
  Range bytes = everything;
  bool writes = false;
  /// By a command that the host does not wait for.
  bool on_device = false;
};

/// What one step may read and write, apart from the steps inside it.
struct Effects {
  std::vector<MemoryUse> memory;
  std::vector<size_t> variables_read;
  std::vector<size_t> variables_written;
  /// It prints, saves, records, checks or reads a file, so it comes after every earlier stream.
  bool in_order = false;
};

Effects effects_of(const Step& step, size_t alignment);

}  // namespace clpipe::core
