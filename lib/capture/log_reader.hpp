#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "base/function_ref.hpp"
#include "capture/recording.hpp"

namespace clpipe::core {

/// Reads what one process recorded. It holds one record in memory at a time.
class LogReader {
 public:
  /// `log` is an `N.log` file. If the program failed, the launches that had not started are left out, with
  /// all that follows them.
  LogReader(const std::filesystem::path& log, bool program_failed);

  /// Goes through the records from the start.
  void for_each(FunctionRef<void(const CaptureRecord&)> visit) const;
  std::string bytes(const RecordedBytes& place) const;

 private:
  std::filesystem::path path_;
  mutable std::ifstream data_;
  uint64_t flushed_ = 0;
  std::string tail_;
  uint64_t last_launch_ = UINT64_MAX;
};

}  // namespace clpipe::core
