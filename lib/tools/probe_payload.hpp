#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tools/kernel_guess.hpp"

namespace clpipe::core {

/// The ways in which `probe` sizes a kernel's launch and arguments, in the order that it tries them.
enum class ProbeSizing : uint8_t {
  /// One dimension, with `size` for the work-items, the length of each buffer and each integer.
  flat,
  /// What KernelGuess gives for about `size` elements.
  shaped,
  /// The same with the smallest side, and far more room.
  smallest,
};

std::string_view word_for(ProbeSizing sizing);

/// What one parameter is given, in each of the two payloads.
struct ProbeArgument {
  /// The unit in which results are compared. For a struct whose fields are unknown it is a scalar.
  Type type;
  size_t element_size = 0;
  /// Of a buffer or an image.
  Shape shape;
  size_t local_bytes = 0;
  /// A value, or the contents of memory. The first counts up, and the second is random.
  std::array<std::vector<std::byte>, 2> bytes;
};

struct ProbePayloads {
  LaunchSize launch;
  std::vector<ProbeArgument> arguments;
};

/// Whether the flat sizing has a value for each parameter. It has none for images, samplers and structs.
bool has_flat_payloads(const Signature& signature);

/// Sizes that the device or the kernel cannot take are a run error.
ProbePayloads make_payloads(BuiltProgram& program, const Signature& signature, const Kernel& kernel,
                            const DeviceInfo& device, ProbeSizing sizing, size_t size);

}  // namespace clpipe::core
