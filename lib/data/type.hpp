#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/scalar.hpp"

namespace clpipe::core {

struct Field;

/// One scalar inside an element.
struct Slot {
  size_t offset = 0;
  Scalar scalar = Scalar::f32;
  /// Its place in the vector, or the array of scalars, that holds it.
  size_t lane = 0;
  /// What follows the element to name it: ``, `.x`, `.sa`, `.pos.z`, `.links[2]`.
  std::string path;
};

/// The type of an element: a scalar, a vector or a struct, laid out as OpenCL C does.
class Type {
 public:
  Type(Scalar scalar = Scalar::f32, size_t width = 1) : scalar_(scalar), width_(width) {}

  /// Sets the fields' offsets. A struct past `largest_struct` is an input error with no place.
  /// The fields of a packed one follow each other with no gap. `alignment` is the least that it gets.
  static Type make_struct(std::string name, std::vector<Field> fields, bool is_packed = false,
                          size_t alignment = 1);
  static constexpr size_t largest_struct = size_t{1} << 20;

  /// `float4`, `unsigned int`, `int8_t`, `float32` and the like.
  static std::optional<Type> builtin(std::string_view name);
  static const std::vector<std::string>& builtin_names();
  static bool is_valid_width(size_t width);

  bool is_struct() const { return layout_ != nullptr; }
  bool is_scalar() const { return !is_struct() && width_ == 1; }
  /// These two mean nothing for a struct, whose width is 1.
  Scalar scalar() const { return scalar_; }
  size_t width() const { return width_; }
  const std::vector<Field>& fields() const;
  const Field* find_field(std::string_view name) const;

  /// In bytes, on the device: a 3-wide vector takes four scalars.
  size_t size() const;
  size_t alignment() const;
  std::string name() const;
  /// Every scalar in order, without padding. Lists and files give one value for each.
  const std::vector<Slot>& slots() const;
  bool has_padding() const;

  /// Structs are equal if their fields and sizes are.
  bool operator==(const Type& other) const;

 private:
  struct Layout;
  Scalar scalar_;
  size_t width_;
  std::shared_ptr<const Layout> layout_;
};

struct Field {
  std::string name;
  Type type;
  /// Set for an array.
  std::optional<size_t> count;
  size_t offset = 0;

  bool operator==(const Field&) const = default;
};

}  // namespace clpipe::core
