#include "ptx/debug_types.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

using DebugTag = DebugEntry::Tag;

bool is_pointer(const DebugEntry* type) {
  return type != nullptr && (type->tag == DebugTag::pointer || type->tag == DebugTag::reference);
}

bool is_record(const DebugEntry& type) {
  return type.tag == DebugTag::structure || type.tag == DebugTag::class_type;
}

/// The reals that clpipe has no type for. Unsigned integers hold their bits.
bool is_foreign_real(const DebugEntry& type) {
  return type.name.starts_with("__nv_bfloat") || type.name.starts_with("__nv_fp8");
}

std::optional<Type> vector_named(std::string name, size_t size) {
  if (name.starts_with("__half")) return Type(Scalar::f16, std::max<size_t>(size / 2, 1));
  if (name.starts_with("__nv_bfloat16")) return Type(Scalar::u16, std::max<size_t>(size / 2, 1));
  if (name.starts_with("__nv_fp8")) return Type(Scalar::u8, std::max<size_t>(size, 1));
  // CUDA 13 adds such names as double4_32a.
  name = replace_all(
      name.substr(0, name.ends_with("_16a") || name.ends_with("_32a") ? name.size() - 4 : name.size()),
      "longlong", "long");
  if (name.empty() || name.back() < '1' || name.back() > '4') return std::nullopt;
  const size_t width = name.back() - '0';
  name.pop_back();
  const std::optional<Type> scalar = Type::builtin(name);
  // A struct whose fields no code uses has no size. A struct of the user's own may have any.
  if (!scalar || scalar->name() != name || !scalar->is_scalar() ||
      (size != 0 && size != width * scalar->size()))
    return std::nullopt;
  return Type(scalar->scalar(), width);
}

/// The scalar or vector that the type is, if it is one.
std::optional<Type> element_type(const DebugEntry& type) {
  using Encoding = DebugEntry::Encoding;
  if (is_record(type)) return vector_named(type.name, type.size);
  if (type.tag != DebugTag::base_type && type.tag != DebugTag::enumeration) return std::nullopt;
  if (type.encoding == Encoding::real)
    return type.size == 2
               ? Type(Scalar::f16)
               : Type::builtin(fmt::format("float{}", type.size == 4 || type.size == 8 ? 8 * type.size : 0));
  const bool is_signed = type.encoding == Encoding::signed_integer ||
                         type.encoding == Encoding::signed_char || type.tag == DebugTag::enumeration;
  return Type::builtin(fmt::format("{}int{}_t", is_signed ? "" : "u", 8 * type.size));
}

/// CUDA's vectors of three lanes have no fourth.
size_t packed_size(const Type& element) { return size_of(element.scalar()) * element.width(); }

}  // namespace

const DebugEntry* DebugTypes::find(DebugTag tag, std::string_view linkage_name) const {
  for (const auto& [key, entry] : entries_) {
    if (entry.tag == tag && entry.linkage_name == linkage_name) return &entry;
  }
  return nullptr;
}

DebugTypes::Resolved DebugTypes::resolve(uint64_t key, bool through_arrays) const {
  Resolved resolved;
  for (auto found = entries_.find(key); found != entries_.end(); found = entries_.find(found->second.type)) {
    const DebugEntry& type = found->second;
    if (resolved.name.empty()) resolved.name = type.name;
    resolved.is_const = resolved.is_const || type.tag == DebugTag::const_type;
    if (type.tag == DebugTag::array && through_arrays) {
      for (const uint64_t subrange : type.children)
        resolved.count = resolved.count.value_or(1) * entries_.at(subrange).count;
    } else if (type.tag != DebugTag::type_alias && type.tag != DebugTag::const_type &&
               type.tag != DebugTag::volatile_type && type.tag != DebugTag::restrict_type) {
      if (type.name != "void") resolved.entry = &type;
      break;
    }
  }
  return resolved;
}

void DebugTypes::list_slots(const DebugEntry& type, const std::string& path, size_t offset,
                            std::vector<Slot>& slots) const {
  constexpr size_t most_slots = size_t{1} << 15;
  if (const std::optional<Type> element = element_type(type)) {
    for (const Slot& slot : element->slots())
      slots.push_back({offset + slot.offset, slot.scalar, slot.lane, path + slot.path});
    return;
  }
  if (!is_record(type)) return;
  for (const uint64_t key : type.children) {
    const DebugEntry& member = entries_.at(key);
    const Resolved held = resolve(member.type, true);
    if (!member.offset || member.is_bit_field || held.entry == nullptr) continue;
    // NVRTC makes a base class a member with such a name.
    const bool is_base = member.tag == DebugTag::inheritance || member.name.starts_with("__b_");
    const std::string own = is_base ? path : path + "." + member.name;
    for (size_t k = 0; k < held.count.value_or(1) && slots.size() < most_slots; ++k) {
      list_slots(*held.entry, held.count ? fmt::format("{}[{}]", own, k) : own,
                 offset + *member.offset + k * held.entry->size, slots);
    }
  }
}

void DebugTypes::describe(const Resolved& type, Parameter& parameter) const {
  parameter.type_name = type.name.empty() ? "void" : type.name;
  if (type.entry == nullptr) return;
  if (is_pointer(type.entry)) {
    if (type.name.empty()) parameter.type_name = resolve(type.entry->type, true).name + "*";
    parameter.size = sizeof(uint64_t);
    return;
  }
  const bool is_value = parameter.form == Parameter::Form::value;
  // The number 1 would pass as the bits 1, so a value of such a real must come from a struct.
  const std::optional<Type> element =
      is_value && is_foreign_real(*type.entry) ? std::nullopt : element_type(*type.entry);
  parameter.size = element ? packed_size(*element) : type.entry->size;
  parameter.type = element && element->width() == 3 && !is_value ? Type(element->scalar()) : element;
  if (!element) list_slots(*type.entry, "", 0, parameter.layout);
  std::ranges::stable_sort(parameter.layout, {}, &Slot::offset);
}

std::vector<Parameter> DebugTypes::parameters_of(const DebugEntry& function) const {
  std::vector<Parameter> parameters;
  for (const uint64_t key : function.children) {
    const DebugEntry& entry = entries_.at(key);
    if (entry.tag != DebugTag::parameter || entry.name.empty()) continue;
    Parameter& parameter = parameters.emplace_back(Parameter{.name = entry.name});
    Resolved type = resolve(entry.type, false);
    if (is_pointer(type.entry)) {
      type = resolve(type.entry->type, true);
      parameter.form = Parameter::Form::global_pointer;
      if (type.is_const) parameter.access = Access::read;
    }
    describe(type, parameter);
  }
  return parameters;
}

Parameter DebugTypes::pointer_to(const DebugEntry& variable) const {
  Parameter pointer{.name = variable.name,
                    .form = Parameter::Form::global_pointer,
                    .access = Access::read,
                    .is_extra = true};
  describe(resolve(variable.type, true), pointer);
  return pointer;
}

}  // namespace clpipe::core
