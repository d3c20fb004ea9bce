#include "formats/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/diagnostic.hpp"

namespace clpipe::core {

void fail_file(const FileRequest& request, std::string_view problem, std::vector<std::string> notes) {
  const std::string name = request.label.empty() ? fmt::format("'{}'", request.path.string()) : request.label;
  fail_input(request.where, fmt::format("{} {}", name, problem), std::move(notes));
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(FileRequest request)
    : request_(std::move(request)),
      descriptor_(open(request_.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) cannot_read(std::generic_category().message(errno));
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    cannot_read(S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
  }
  size_ = status.st_size;
}

InputFile::~InputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void InputFile::read(Range bytes, std::byte* out) const {
  if (bytes_ && !bytes.empty()) return bytes_(bytes, out);
  while (!bytes.empty()) {
    const ssize_t got = pread(descriptor_, out, bytes.size(), static_cast<off_t>(bytes.begin));
    if (got == 0) cannot_read("it became shorter while it was being read");
    if (got < 0 && errno != EINTR) cannot_read(std::generic_category().message(errno));
    if (got < 0) continue;
    bytes.begin += got;
    out += got;
  }
}

std::string InputFile::text(Range bytes) const {
  bytes = {std::min<size_t>(bytes.begin, size_), std::min<size_t>(bytes.end, size_)};
  std::string found(bytes.size(), '\0');
  read(bytes, reinterpret_cast<std::byte*>(found.data()));
  return found;
}

void InputFile::cannot_read(std::string_view reason) const {
  fail_input(request_.where, fmt::format("cannot read '{}': {}", request_.path.string(), reason));
}

}  // namespace clpipe::core
