#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "capture/recording.hpp"

namespace clpipe::core {

using BytesHash = std::pair<uint64_t, uint64_t>;
BytesHash hash_bytes(std::string_view bytes);

/// Maps the recording's control file. The result is null if it cannot be opened.
RecordingControl* map_control(const std::string& folder);

/// Writes one process's log and data. The log's end is mapped, so a record costs no system call and survives
/// a crash. A failed write, or one past the size limit, stops the whole recording.
class LogWriter {
 public:
  LogWriter(std::string folder, RecordingControl& control) : folder_(std::move(folder)), control_(control) {}

  void append(const CaptureRecord& record);
  /// Removes the record that was appended last.
  void take_back();
  RecordedBytes store(std::string_view bytes);
  uint64_t stored_bytes() const { return data_size_; }
  /// Whether the size limit leaves room for so many bytes. If not, the recording stops.
  bool has_room(uint64_t bytes);
  /// Notes that the launch with this number may have started. Any thread may call it.
  void reach(uint64_t launch);

 private:
  bool open_files();
  bool write_at(const std::string& path, uint64_t offset, std::string_view bytes);
  bool fail(int error);

  std::string folder_;
  RecordingControl& control_;
  /// The files' paths. No descriptor is kept, since the program may close it and reuse its number.
  std::string log_;
  std::string data_;
  RecordingHeader* header_ = nullptr;
  std::optional<uint64_t> last_start_;
  std::string packed_;
  uint64_t data_size_ = 0;
  std::map<BytesHash, RecordedBytes> stored_;
};

}  // namespace clpipe::core
