#pragma once

#include <span>
#include <string>

#include "base/files.hpp"
#include "formats/host_array.hpp"

namespace clpipe::core {

struct NamedArray {
  std::string name;
  HostArray array;
};

/// Writes one or more arrays as `numpy.savez` does, and returns a digest of their names and contents. The
/// same arrays always make the same bytes.
std::string write_npz(std::span<const NamedArray> arrays, AtomicFile& file);

}  // namespace clpipe::core
