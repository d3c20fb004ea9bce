#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/data_file.hpp"

namespace clpipe::core {

/// Scalars that a program gives for a buffer.
struct SuppliedValues {
  std::string buffer;
  Scalar scalar = Scalar::f32;
  std::vector<std::byte> bytes;
};

/// The values as a file of the requested type and shape.
std::unique_ptr<DataFile> open_supplied(std::shared_ptr<const SuppliedValues> values,
                                        const FileRequest& request);

/// Converts `count` scalars, which must fit. `buffer` names them in the error.
void convert_values(Scalar from_scalar, const std::byte* from, size_t from_stride, Scalar to_scalar,
                    std::byte* to, size_t to_stride, size_t count, const std::string& buffer);

}  // namespace clpipe::core
