#pragma once

#include <cstddef>
#include <memory>

namespace clpipe::core {

/// Zeroed, page-aligned memory. A large block is on huge pages, and costs nothing until it is touched.
/// Running out is a run error.
std::shared_ptr<std::byte> allocate_host_memory(size_t bytes);

}  // namespace clpipe::core
