#include "tools/kernel_guess.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <string>

#include "base/text.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {
namespace {

/// The parts of a name, in lower case: `srcStep1` has `src`, `step` and `1`.
class NameParts {
 public:
  explicit NameParts(std::string_view name) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    for (size_t k = 0; k < name.size(); ++k) {
      const bool starts_part = k > 0 && (is_digit(name[k]) != is_digit(name[k - 1]) ||
                                         (name[k] >= 'A' && name[k] <= 'Z' && name[k - 1] >= 'a'));
      if (starts_part || name[k] == '_') parts_ += ' ';
      if (name[k] != '_') parts_ += name[k];
    }
    parts_ = lower_case(parts_);
  }

  /// `words` has blanks between them.
  bool has_part(std::string_view words) const {
    return std::ranges::any_of(words_in(words),
                               [&](std::string_view word) { return has_word(parts_, word); });
  }
  /// Like `has_part`, also within a part.
  bool has_text(std::string_view words) const {
    return std::ranges::any_of(words_in(words),
                               [&](std::string_view word) { return parts_.find(word) != std::string::npos; });
  }

 private:
  std::string parts_;
};

/// `nb1` is the number of bytes along axis 1. A letter may say of which buffer, as in `nbd1`.
std::optional<size_t> byte_stride_axis(std::string_view name) {
  const std::string_view last = name.substr(name.rfind('_') + 1);
  const size_t digits = last.find_first_of("0123456789");
  const bool is_one = last.starts_with("nb") && digits <= 3 && last.back() >= '0' && last.back() <= '3';
  return is_one ? std::optional<size_t>(last.back() - '0') : std::nullopt;
}

enum class IntegerRole : uint8_t { unknown, offset, stride, byte_stride, group_size, extent };

IntegerRole role_by_name(std::string_view name) {
  const NameParts parts(name);
  if (parts.has_text("offs") || parts.has_part("off ofs start begin origin")) return IntegerRole::offset;
  if (byte_stride_axis(name)) return IntegerRole::byte_stride;
  // A `step` of nothing in particular is one in time.
  if (parts.has_text("stride pitch") ||
      (parts.has_part("step") && !parts.has_part("n num time") && name != "step") ||
      (name.size() <= 3 && lower_case(name).starts_with("ld")))
    return parts.has_text("byte") ? IntegerRole::byte_stride : IntegerRole::stride;
  if (parts.has_text("block tile group") && parts.has_text("size")) return IntegerRole::group_size;
  const bool is_extent =
      parts.has_part("n m k w h ne nx ny nz wd ht inner") ||
      parts.has_text("size len count num width height depth rows cols columns dim elem total remaining");
  return is_extent ? IntegerRole::extent : IntegerRole::unknown;
}

/// The axis that a stride moves along, counted from the fastest.
size_t stride_axis(std::string_view name) {
  const NameParts parts(name);
  if (const auto axis = byte_stride_axis(name)) return *axis;
  return parts.has_part("x") ? 0 : parts.has_part("z") || parts.has_text("batch slice plane") ? 2 : 1;
}

bool is_integer(const Parameter& parameter) {
  return parameter.form == Parameter::Form::value && parameter.type && !is_real(parameter.type->scalar());
}

}  // namespace

bool points_to_buffer(const Parameter& parameter) {
  return parameter.form == Parameter::Form::global_pointer ||
         parameter.form == Parameter::Form::constant_pointer;
}

const Parameter* unfit_parameter(const Signature& signature) {
  const auto found = std::ranges::find_if(signature.parameters, [](const Parameter& parameter) {
    if (parameter.form == Parameter::Form::image) return parameter.image_rank == 0;
    return parameter.form == Parameter::Form::value && parameter.size == 0;
  });
  return found != signature.parameters.end() ? &*found : nullptr;
}

KernelGuess::KernelGuess(const SourceOutline& outline, const Signature& signature)
    : signature_(signature), code_(outline, signature.function_name()) {
  guess_launch();
  axes_ = local_.size();
  for (const Parameter& parameter : signature.parameters) {
    axes_ = std::max(axes_, parameter.image_rank);
    if (points_to_buffer(parameter) && parameter.size <= 1)
      cast_size_ = std::max(cast_size_, element_type(parameter).value_or(Scalar::u8).size());
    if (!is_integer(parameter)) continue;
    has_integers_ = true;
    const IntegerRole role = role_by_name(parameter.name);
    has_offsets_ = has_offsets_ || role == IntegerRole::offset;
    if (role == IntegerRole::stride || role == IntegerRole::byte_stride) {
      has_strides_ = true;
      axes_ = std::max(axes_, stride_axis(parameter.name) + 1);
    }
    if (role == IntegerRole::extent || (role == IntegerRole::unknown && code_.is_bound_of_id(parameter.name)))
      extents_.insert(parameter.name);
  }
  axes_ = std::min(std::max(axes_, code_.most_factors(extents_) + 1), max_rank);
}

void KernelGuess::guess_launch() {
  const auto required = signature_.required_local.value_or(std::array<size_t, 3>{1, 1, 1});
  size_t rank = 1;
  bool has_flat_groups = true;
  for (size_t k = 0; k < required.size(); ++k) {
    const bool has_local_id = code_.asks_for("get_local_id", k);
    const bool has_group_id = code_.asks_for("get_group_id", k);
    if (has_local_id || has_group_id || code_.asks_for("get_global_id", k) || required[k] > 1) rank = k + 1;
    uses_groups_ = uses_groups_ || has_local_id || has_group_id;
    has_flat_groups = has_flat_groups && (k == 0 || !has_local_id);
  }
  const auto is_local = [](const Parameter& each) { return each.form == Parameter::Form::local_pointer; };
  uses_groups_ =
      uses_groups_ || code_.mentions("barrier") || std::ranges::any_of(signature_.parameters, is_local);
  has_group_per_row_ =
      rank > 1 && has_flat_groups && code_.asks_for("get_group_id", 0) && !code_.asks_for("get_global_id", 0);
  local_.assign(rank, has_group_per_row_ ? 1 : rank == 3 ? 4 : 16);
  if (has_group_per_row_) local_[0] = 16;
  // CUDA kernels count on whole warps.
  if (signature_.language == SourceLanguage::cuda && (rank == 1 || has_group_per_row_)) local_[0] = 32;
  if (signature_.required_local) local_.assign(required.begin(), required.begin() + rank);
}

size_t KernelGuess::side_for(size_t size) const {
  if (axes_ == 1) return size;
  size_t side = 1;
  while (SideMultiple{1, std::min<size_t>(axes_, 3)}.at(side) < size) side *= 2;
  return side;
}

std::vector<SideMultiple> KernelGuess::global(size_t side) const {
  std::vector<SideMultiple> extents;
  for (const size_t group : local_)
    extents.push_back({has_group_per_row_ ? group : group / std::gcd(group, side), 1});
  // Work-groups whose size is free shrink to fit a small side.
  if (!signature_.required_local && !has_group_per_row_) extents.assign(local_.size(), {1, 1});
  return extents;
}

std::optional<SideMultiple> KernelGuess::integer(std::string_view name, Scalar scalar) const {
  const IntegerRole role = extents_.contains(name) ? IntegerRole::extent : role_by_name(name);
  if (role == IntegerRole::offset) return SideMultiple{0};
  if (role == IntegerRole::unknown || size_of(scalar) == 1) return std::nullopt;
  if (role == IntegerRole::group_size) return SideMultiple{local_[0]};
  if (role == IntegerRole::extent) return SideMultiple{1, 1};
  // In a kernel that has pointers to bytes, every stride counts bytes.
  const bool counts_bytes = role == IntegerRole::byte_stride || cast_size_ != 0;
  return SideMultiple{counts_bytes ? std::max(cast_size_, sizeof(float)) : 1, stride_axis(name)};
}

std::optional<Type> KernelGuess::element_type(const Parameter& parameter) const {
  if (parameter.form == Parameter::Form::image) return Type(code_.pixel_scalar(parameter.name), 4);
  if (parameter.size > 1) return parameter.type;
  if (auto cast = code_.type_cast_to(parameter.name)) return cast;
  return parameter.size == 0 ? Scalar::u32 : parameter.type;
}

KernelGuess::Memory KernelGuess::memory(const Parameter& parameter, size_t side) const {
  constexpr size_t constant_bytes = size_t{16} << 10;
  constexpr size_t most_spare_bytes = size_t{2} << 20;
  const bool is_one_struct =
      !parameter.type && parameter.size > 1 && code_.points_to_one_struct(parameter.name);
  if (parameter.form == Parameter::Form::value || is_one_struct)
    return {.type = parameter.type, .shape = {{1}}, .is_settings = true};
  Memory memory{element_type(parameter)};
  if (parameter.form == Parameter::Form::image) {
    // Every device that has images takes this many pixels in a buffer.
    constexpr size_t buffer_pixels = 65536;
    memory.shape.assign(parameter.image_rank, {1, 1});
    if (parameter.image_kind == Parameter::ImageKind::of_buffer) memory.shape = {{buffer_pixels}};
    return memory;
  }
  const std::vector<SideMultiple> items = global(side);
  const size_t element_size = memory.type ? memory.type->size() : parameter.size;
  memory.is_exact = code_.keeps_to_own_element(parameter.name, extents_);
  if (memory.is_exact) {
    memory.shape.assign(items.rbegin(), items.rend());
  } else if (parameter.form == Parameter::Form::constant_pointer) {
    memory.shape = {{std::max<size_t>(constant_bytes / element_size, 1)}};
  } else {
    memory.shape.assign(axes_, {1, 1});
    size_t& spare = memory.shape[0].factor = 16;
    while (spare > 4 && SideMultiple{spare * element_size, axes_}.at(side) > most_spare_bytes) spare /= 2;
    for (const SideMultiple& extent : items) spare *= has_group_per_row_ ? 1 : extent.factor;
  }
  // A pointer to CUDA's float3 takes three scalars for each element.
  if (parameter.size > element_size && !memory.shape.empty())
    memory.shape.back().factor *= parameter.size / element_size;
  return memory;
}

bool KernelGuess::takes_shared_bytes() const {
  return signature_.language == SourceLanguage::cuda && code_.mentions("extern") &&
         code_.mentions("__shared__");
}

size_t KernelGuess::local_bytes() const {
  constexpr size_t shared_by_all = size_t{24} << 10;
  const size_t pointers =
      std::ranges::count(signature_.parameters, Parameter::Form::local_pointer, &Parameter::form);
  return std::bit_floor(shared_by_all / std::max<size_t>(pointers, 1));
}

}  // namespace clpipe::core
