#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/data_file.hpp"

namespace clpipe::core {

/// Throws an input error at the place that names the file. `problem` follows its name: `is cut short`.
[[noreturn]] void fail_file(const FileRequest& request, std::string_view problem,
                            std::vector<std::string> notes = {});

/// Copies a range of some bytes to its second argument. Several threads may call it at once.
using ByteSource = std::function<void(Range, std::byte*)>;

/// A regular file, or bytes that stand for one. Several threads may read it at once.
class InputFile {
 public:
  explicit InputFile(FileRequest request);
  InputFile(uint64_t size, ByteSource bytes) : size_(size), bytes_(std::move(bytes)) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  uint64_t size() const { return size_; }
  void read(Range bytes, std::byte* out) const;
  /// Reads the range `bytes`, or as much of it as the file has.
  std::string text(Range bytes) const;

 private:
  [[noreturn]] void cannot_read(std::string_view reason) const;

  FileRequest request_;
  int descriptor_ = -1;
  uint64_t size_ = 0;
  ByteSource bytes_;
};

}  // namespace clpipe::core
