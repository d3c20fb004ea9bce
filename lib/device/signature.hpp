#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/terms.hpp"
#include "data/type.hpp"

namespace clpipe::core {

struct Parameter {
  enum class Form : uint8_t { value, global_pointer, constant_pointer, local_pointer, image, sampler };

  /// As the source spells it.
  std::string name;
  Form form = Form::value;
  /// The value's or pointee's type as the source spells it, without qualifiers or `*`.
  std::string type_name;
  /// That type with typedefs resolved, if it is a scalar or a vector.
  std::optional<Type> type;
  /// It is the atomic form of `type`, such as `atomic_int`.
  bool is_atomic = false;
  /// Its size in bytes, for a struct too; 0 for `void`.
  size_t size = 0;
  /// `read` for a pointer to const, a `__constant` pointer and a `read_only` image; else `read_write`.
  Access access = Access::read_write;
  bool is_restrict = false;
  /// The axes of the memory that an image takes, its layers among them; 0 for a kind that none can stand for.
  size_t image_rank = 0;
  enum class ImageKind : uint8_t { plain, layers, of_buffer };
  ImageKind image_kind = ImageKind::plain;
  /// The scalars of a CUDA C++ struct, by offset. Unions, bit fields and pointers are left out.
  std::vector<Slot> layout;
  /// It is no parameter in the source, but stands for CUDA's dynamic shared memory or for a symbol.
  bool is_extra = false;

  /// `__global const float* src`.
  std::string to_string() const;
};

/// The extra parameter that stands for a CUDA kernel's dynamic shared memory.
inline Parameter shared_bytes_parameter() {
  return {.name = "shared_bytes", .form = Parameter::Form::local_pointer, .is_extra = true};
}

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  std::optional<std::array<size_t, 3>> required_local;
  SourceLanguage language = SourceLanguage::opencl;
  /// Why the back end cannot run this kernel, as the end of a sentence.
  std::optional<std::string> unsupported;

  /// The name without a namespace or a template's arguments.
  std::string function_name() const;
  /// `add(__global const float* a, int n)`.
  std::string to_string() const;
};

}  // namespace clpipe::core
