#pragma once

#include "memory/storage.hpp"

namespace clpipe::core {

// The regions have the same extents, apart from extents of 1, and no element in common. They count
// elements of `size` bytes.

/// `from` is the address of element 0 of the source.
void copy_on_host(const std::byte* from, const Region& from_region, Storage& to, const Region& to_region,
                  size_t size);

/// Neither storage is an image. `records_event` is as in Submission.
void copy_on_device(Queues& queues, Storage& from, const Region& from_region, Storage& to,
                    const Region& to_region, size_t size, bool records_event);

}  // namespace clpipe::core
