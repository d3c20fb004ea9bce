#pragma once

#include "device/device.hpp"

namespace clpipe::core {

/// An `image1d_buffer_t` is a plain buffer that a kernel reads and writes as a row of pixels.
inline bool is_buffer_image(const Parameter& parameter) { return parameter.type_name == "image1d_buffer_t"; }

/// A Buffer that can stand for such a parameter.
class PixelBuffer {
 public:
  virtual ~PixelBuffer() = default;
  /// The image that shares this buffer's bytes, and lasts as long. `pixel` is the same in every call. A
  /// format or a size that the device lacks is a run error that says so.
  virtual Buffer& as_image(const Type& pixel) = 0;
};

}  // namespace clpipe::core
