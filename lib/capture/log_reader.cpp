#include "capture/log_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/diagnostic.hpp"
#include "base/wire.hpp"

#include <variant>

namespace clpipe::core {
namespace {

void read_recorded(std::istream& file, void* into, uint64_t size, const std::filesystem::path& path) {
  if (!file.read(static_cast<char*>(into), size))
    fail_run({}, fmt::format("the recording '{}' is cut short", path.string()));
}

}  // namespace

LogReader::LogReader(const std::filesystem::path& log, bool program_failed)
    : path_(log), data_(std::filesystem::path(log).replace_extension(".data"), std::ios::binary) {
  RecordingHeader header;
  // A process that was killed as it started its log has no header, and no records.
  if (!std::ifstream(log, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header)) return;
  flushed_ = header.flushed;
  if (header.length > flushed_)
    tail_.assign(header.tail.data(), std::min(header.length - flushed_, header.tail.size()));
  if (program_failed) last_launch_ = header.reached;
}

void LogReader::for_each(FunctionRef<void(const CaptureRecord&)> visit) const {
  std::ifstream file(path_, std::ios::binary);
  std::istringstream tail(tail_);
  file.seekg(sizeof(RecordingHeader));
  std::string packed;
  for (uint64_t at = 0; at < flushed_ + tail_.size(); at += sizeof(uint64_t) + packed.size()) {
    std::istream& log = at < flushed_ ? static_cast<std::istream&>(file) : tail;
    uint64_t size = 0;
    read_recorded(log, &size, sizeof size, path_);
    packed.resize(size);
    read_recorded(log, packed.data(), size, path_);
    const auto record = unpack<CaptureRecord>(packed);
    const auto* launch = std::get_if<RecordedLaunch>(&record);
    if (launch != nullptr && launch->number > last_launch_) return;
    visit(record);
  }
}

std::string LogReader::bytes(const RecordedBytes& place) const {
  std::string bytes(place.size, '\0');
  read_recorded(data_.seekg(place.offset), bytes.data(), place.size, path_);
  return bytes;
}

}  // namespace clpipe::core
