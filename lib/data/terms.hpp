#pragma once

#include <cstdint>

namespace clpipe::core {

// Choices that a pipeline spells and a device acts on.

enum class Access : uint8_t { read, write, read_write };

/// The API that runs a case.
enum class Backend : uint8_t { opencl, cuda };

/// OpenCL C, or CUDA C++.
enum class SourceLanguage : uint8_t { opencl, cuda };

/// Whether a kernel sees an image's integers as they are, or scaled to reals.
enum class ImageValues : uint8_t { raw, normalized };

struct SamplerMode {
  enum class Address : uint8_t { none, clamp_to_edge, clamp, repeat, mirrored_repeat };

  bool normalized = false;
  Address address = Address::clamp_to_edge;
  bool linear = false;
};

}  // namespace clpipe::core
