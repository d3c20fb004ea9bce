#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tools/kernel_code.hpp"

namespace clpipe::core {

/// `factor * side ** power`, where `side` is the one extent that a guess gives to every axis.
struct SideMultiple {
  size_t factor = 1;
  size_t power = 0;

  size_t at(size_t side) const {
    return power == 0 ? factor : side * SideMultiple{factor, power - 1}.at(side);
  }
};

/// A launch and arguments that are likely to suit a kernel of which only the source is known. `init` writes
/// them down, and `probe` runs them.
class KernelGuess {
 public:
  /// What a pointer or an image is given, or the one element of a parameter that is passed by value.
  struct Memory {
    /// Empty for a struct.
    std::optional<Type> type;
    /// In row-major order.
    std::vector<SideMultiple> shape;
    /// More room would only hide an overrun, since each item keeps to its own element.
    bool is_exact = false;
    /// It holds settings, which are guessed as parameters are, and not data.
    bool is_settings = false;
  };

  /// Both must outlive the guess.
  KernelGuess(const SourceOutline& outline, const Signature& signature);

  /// How many axes the kernel's data seems to have, from 1 to 4.
  size_t axes() const { return axes_; }
  /// The side that gives about `size` elements.
  size_t side_for(size_t size) const;

  /// The work-group size, with an entry for each dimension of the launch.
  const std::vector<size_t>& local() const { return local_; }
  /// Whether the kernel's result may depend on the work-group size.
  bool uses_groups() const { return uses_groups_; }
  std::vector<SideMultiple> global(size_t side) const;

  /// The value of an integer parameter or field, if its name or its use tells what it is. Others get 1.
  std::optional<SideMultiple> integer(std::string_view name, Scalar scalar) const;
  Memory memory(const Parameter& parameter, size_t side) const;
  /// Whether it is a CUDA kernel that seems to need `shared_bytes`.
  bool takes_shared_bytes() const;
  /// For a `__local` pointer, or for `shared_bytes`.
  size_t local_bytes() const;

  bool has_integers() const { return has_integers_; }
  /// It has one axis, and no offset.
  bool is_flat() const { return axes_ == 1 && !has_offsets_; }
  /// It finds its elements by adding offsets and strides to pointers to bytes.
  bool addresses_bytes() const { return has_offsets_ && has_strides_ && cast_size_ > 1; }

 private:
  void guess_launch();
  std::optional<Type> element_type(const Parameter& parameter) const;

  const Signature& signature_;
  KernelCode code_;
  KernelCode::Names extents_;
  std::vector<size_t> local_;
  size_t axes_ = 1;
  /// The size of an element that the kernel reaches through a pointer to bytes, or 0.
  size_t cast_size_ = 0;
  bool uses_groups_ = false;
  /// A whole work-group works on each row.
  bool has_group_per_row_ = false;
  bool has_integers_ = false;
  bool has_offsets_ = false;
  bool has_strides_ = false;
};

bool points_to_buffer(const Parameter& parameter);
/// The first parameter that no memory or value can stand for, such as an array of images; or null.
const Parameter* unfit_parameter(const Signature& signature);

}  // namespace clpipe::core
