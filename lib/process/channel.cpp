#include "process/channel.hpp"

#include <array>
#include <cerrno>
#include <utility>

#include "base/wire.hpp"

namespace clpipe::core {

void append_frame(std::string& bytes, FrameKind kind, std::string_view payload) {
  Packer(bytes).put(std::pair(kind, payload.size()));
  bytes += payload;
}

bool read_some(int descriptor, std::string& bytes) {
  std::array<char, 65536> chunk;
  const ssize_t got = read(descriptor, chunk.data(), chunk.size());
  if (got > 0) bytes.append(chunk.data(), got);
  return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

bool FrameReader::fill(int descriptor) {
  bytes_.erase(0, std::exchange(taken_, 0));
  return read_some(descriptor, bytes_);
}

std::optional<ChannelFrame> FrameReader::next() {
  constexpr size_t header = sizeof(FrameKind) + sizeof(size_t);
  const std::string_view rest = std::string_view(bytes_).substr(taken_);
  if (rest.size() < header) return std::nullopt;
  const auto [kind, size] = unpack<std::pair<FrameKind, size_t>>(rest);
  if (rest.size() - header < size) return std::nullopt;
  taken_ += header + size;
  return ChannelFrame{kind, rest.substr(header, size)};
}

}  // namespace clpipe::core
