#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/input_file.hpp"

namespace clpipe::core {

using Extents = std::vector<size_t>;

/// Spells extents as `[3, 4]`. Unlike a Shape, they may have any rank.
std::string to_string(const Extents& extents);
size_t product_of(const Extents& extents);

/// NumPy's description of an array's items, or of one field of them.
struct Dtype {
  /// The size of one item in bytes, not multiplied by `extents`.
  size_t size = 0;
  /// These three describe an item that has no fields. A complex number is two scalars.
  Scalar scalar = Scalar::u8;
  bool big_endian = false;
  bool complex = false;
  /// The fields of a structured item, without those that only pad it.
  std::vector<Dtype> fields;

  /// These three place a field, which may be an array, in its parent.
  std::string name;
  size_t offset = 0;
  Extents extents;
};

struct NpyHeader {
  Dtype dtype;
  Extents extents;
  bool fortran_order = false;
  /// Where the items are. The file is known to end with them.
  Range data;
};

NpyHeader read_npy_header(const FileRequest& request, const InputFile& file);

/// The header of a .npy file whose elements follow it in C order, with no padding.
std::string make_npy_header(const Type& type, const Shape& shape);

}  // namespace clpipe::core
