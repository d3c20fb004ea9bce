#include "bind/launch_rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "data/convert.hpp"
#include "expr/formula.hpp"
#include "source/gathered.hpp"

namespace clpipe::core {

namespace {

bool is_stored_alike(Scalar one, Scalar other) {
  return is_real(one) == is_real(other) && size_of(one) == size_of(other);
}

}  // namespace

void require_supported(const Signature& signature, const Location& where) {
  if (signature.unsupported)
    fail_unsupported(
        where, fmt::format("kernel '{}' cannot run on CUDA: {}", signature.name, *signature.unsupported));
}

void apply_required_local(LaunchSize& size, const Signature& signature, const Location& where) {
  if (!signature.required_local) return;
  const std::array<size_t, 3>& required = *signature.required_local;
  if (size.local[0] == 0) size.local = required;
  const bool fits_rank =
      std::all_of(required.begin() + size.rank, required.end(), [](size_t extent) { return extent == 1; });
  if (size.local == required && fits_rank) return;
  fail_input(where, fmt::format("kernel '{}' has reqd_work_group_size {}, but this launch has {}",
                                signature.name, size_text(required, 3),
                                fits_rank ? "local size " + size_text(size.local, size.rank)
                                          : counted(size.rank, "dimension")));
}

bool allows_partial_groups(const ProgramSource& source, const DeviceInfo* device) {
  const auto has = [&](std::string_view option) {
    return source.gathered().options.find(option) != std::string::npos;
  };
  const bool is_recent = source.gathered().module || (has("-cl-std=") && !has("-cl-std=CL1"));
  return is_recent && !has("-cl-uniform-work-group-size") &&
         (device == nullptr || device->non_uniform_groups);
}

void check_whole_groups(size_t global, size_t local, bool may_be_partial, const Location& where) {
  if (local == 0) fail_input(where, "a work-group size cannot be 0");
  if (global % local == 0 || may_be_partial) return;
  fail_input(
      where, fmt::format("the global size {} is not a multiple of the local size {}", global, local),
      {fmt::format("write round_up({}, {}), and have the kernel skip the extra work-items", global, local),
       "a smaller last group needs a device that has non-uniform groups, and 'options: -cl-std=CL2.0' or "
       "later"});
}

std::string size_text(const std::array<size_t, 3>& sizes, size_t rank) {
  Shape shape;
  for (size_t axis = 0; axis < rank; ++axis) shape.push_back(sizes[axis]);
  return rank == 1 ? std::to_string(sizes[0]) : shape.to_string();
}

void store_lane(const Parameter& parameter, size_t lane, Number value, const Location& where,
                std::byte* argument) {
  const Scalar scalar = parameter.type->scalar();
  if (!store_value(value, scalar, argument + lane * size_of(scalar)))
    fail_misfit(where, value, scalar, fmt::format("parameter '{}'", parameter.name));
}

std::optional<std::string> pointer_mismatch(BuiltProgram& program, const Parameter& parameter,
                                            const Type& type) {
  if (parameter.size == 0) return std::nullopt;
  // An atomic type is opaque, so a struct of its size may stand for it too.
  if (parameter.is_atomic && type.is_struct() && type.size() == parameter.size) return std::nullopt;
  // CUDA's float3 has three scalars and no padding, so it is described as a larger element of plain floats.
  if (parameter.type && parameter.size != parameter.type->size()) {
    const auto fits = [&](const Slot& slot) {
      return is_stored_alike(slot.scalar, parameter.type->scalar());
    };
    if (!std::ranges::all_of(type.slots(), fits)) return "";
    if (type.is_scalar() || type.size() == parameter.size) return std::nullopt;
    return fmt::format(", which takes {} bytes where CUDA's {} takes {}; memory of plain {} fits",
                       type.size(), parameter.type_name, parameter.size, parameter.type->name());
  }
  if (type.is_struct() == parameter.type.has_value()) return "";
  if (!parameter.type) {
    const std::optional<std::string> mismatch = program.struct_mismatch(parameter, type);
    return mismatch ? std::optional(", which differs: " + *mismatch) : std::nullopt;
  }
  const Type& pointee = *parameter.type;
  if (!is_stored_alike(pointee.scalar(), type.scalar())) return "";
  if ((pointee.width() == 3) != (type.width() == 3)) return ", and a 3-wide vector takes four slots";
  return std::nullopt;
}

void check_overlap(const Parameter& first, Range first_bytes, const Parameter& second, Range second_bytes,
                   std::string_view name, const Location& where) {
  if (!first_bytes.overlaps(second_bytes)) return;
  const char* reason = first_bytes != second_bytes ? "they are different regions"
                       : first.form == Parameter::Form::image || second.form == Parameter::Form::image
                           ? first.form == second.form ? "they are images" : "one is an image"
                       : first.is_restrict || second.is_restrict ? "one is declared restrict"
                                                                 : nullptr;
  if (reason == nullptr) return;
  fail_input(where,
             fmt::format("parameters '{}' and '{}' overlap in '{}' and one is written, which OpenCL "
                         "leaves undefined since {}",
                         first.name, second.name, name, reason),
             {"to launch it all the same, give the kernel 'overlap: allow'"});
}

}  // namespace clpipe::core
