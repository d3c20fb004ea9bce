#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "suite/run_log.hpp"

namespace clpipe::core {

/// With several jobs, holds a case back while an earlier one saves a file which it reads, or reads a file
/// which it saves.
class FileOrder {
 public:
  explicit FileOrder(RunLog& log);

  /// Cases must be asked about in their order. One that need not wait is under way until `finish`.
  bool must_wait(size_t position);
  void finish(size_t position) { uses_.erase(position); }

 private:
  struct FileUse {
    std::vector<NamedFile> reads;
    std::vector<NamedFile> saves;
  };

  RunLog& log_;
  bool is_needed_;
  /// By position, for the cases that are under way and for the next one.
  std::map<size_t, FileUse> uses_;
};

}  // namespace clpipe::core
