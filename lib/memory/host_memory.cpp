#include "memory/host_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>
#include <new>

#include "base/checked.hpp"
#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace clpipe::core {

std::shared_ptr<std::byte> allocate_host_memory(size_t bytes) {
  static constexpr std::align_val_t page{4096};
  constexpr size_t huge_page = size_t{2} << 20;
  if (bytes < huge_page) {
    auto* block = static_cast<std::byte*>(::operator new(bytes, page));
    std::memset(block, 0, bytes);
    return {block, [](std::byte* freed) { ::operator delete(freed, page); }};
  }
  // Page faults take most of the time of a large buffer on a CPU device; huge pages make 512 times fewer.
  const size_t length = round_up(bytes, huge_page) + huge_page;
  void* mapped = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    fail_run({}, fmt::format("out of memory: the host cannot hold {} more", byte_size(bytes)));
  madvise(mapped, length, MADV_HUGEPAGE);
  void* start = mapped;
  size_t room = length;
  std::align(huge_page, bytes, start, room);
  return {static_cast<std::byte*>(start), [mapped, length](std::byte*) { munmap(mapped, length); }};
}

}  // namespace clpipe::core
