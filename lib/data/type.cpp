#include "data/type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "base/checked.hpp"
#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

constexpr std::array<size_t, 6> widths = {1, 2, 3, 4, 8, 16};
constexpr size_t scalar_count = static_cast<size_t>(Scalar::f64) + 1;

const std::unordered_map<std::string, Type>& builtin_types() {
  static const auto types = [] {
    std::unordered_map<std::string, Type> table;
    for (size_t k = 0; k < scalar_count; ++k) {
      const auto scalar = static_cast<Scalar>(k);
      const std::string_view name = name_of(scalar);
      const size_t bits = 8 * size_of(scalar);
      const std::string sized = fmt::format("{}{}",
                                            is_real(scalar)       ? "float"
                                            : is_unsigned(scalar) ? "uint"
                                                                  : "int",
                                            bits);
      for (const size_t width : widths) table.emplace(Type(scalar, width).name(), Type(scalar, width));
      if (bits >= 32) table.emplace(sized, scalar);
      if (is_real(scalar)) continue;
      table.emplace(sized + "_t", scalar);
      const std::string spelled_out =
          is_unsigned(scalar) ? fmt::format("unsigned {}", name.substr(1)) : fmt::format("signed {}", name);
      table.emplace(spelled_out, scalar);
      if (bits != 16 && bits != 64) continue;
      table.emplace(spelled_out + " int", scalar);
      if (!is_unsigned(scalar)) table.emplace(fmt::format("{} int", name), scalar);
    }
    table.emplace("unsigned", Scalar::u32);
    return table;
  }();
  return types;
}

std::vector<Slot> vector_slots(Scalar scalar, size_t width) {
  std::vector<Slot> slots;
  for (size_t lane = 0; lane < width; ++lane) {
    std::string path = width > 4 ? fmt::format(".s{:x}", lane) : fmt::format(".{}", "xyzw"[lane]);
    slots.push_back({lane * size_of(scalar), scalar, lane, width == 1 ? "" : std::move(path)});
  }
  return slots;
}

}  // namespace

struct Type::Layout {
  std::string name;
  std::vector<Field> fields;
  std::vector<Slot> slots;
  size_t size = 0;
  size_t alignment = 1;
};

Type Type::make_struct(std::string name, std::vector<Field> fields, bool is_packed, size_t alignment) {
  auto layout = std::make_shared<Layout>(
      Layout{.name = std::move(name), .fields = std::move(fields), .alignment = alignment});
  for (Field& field : layout->fields) {
    const size_t count = field.count.value_or(1);
    const size_t own_alignment = is_packed ? 1 : field.type.alignment();
    field.offset = round_up(layout->size, own_alignment);
    layout->size = field.offset + std::min(count, largest_struct + 1) * field.type.size();
    if (layout->size > largest_struct) {
      fail_input({}, fmt::format("struct {} is larger than the limit of {}", layout->name,
                                 byte_size(largest_struct)));
    }
    layout->alignment = std::max(layout->alignment, own_alignment);
    for (size_t k = 0; k < count; ++k) {
      const std::string path = "." + field.name + (field.count ? fmt::format("[{}]", k) : "");
      for (const Slot& slot : field.type.slots()) {
        const size_t offset = field.offset + k * field.type.size() + slot.offset;
        layout->slots.push_back(
            {offset, slot.scalar, field.type.is_scalar() ? k : slot.lane, path + slot.path});
      }
    }
  }
  layout->size = round_up(layout->size, layout->alignment);
  Type type;
  type.layout_ = std::move(layout);
  return type;
}

std::optional<Type> Type::builtin(std::string_view name) {
  const auto found = builtin_types().find(std::string(name));
  return found == builtin_types().end() ? std::nullopt : std::optional(found->second);
}

const std::vector<std::string>& Type::builtin_names() {
  static const auto names = [] {
    std::vector<std::string> list;
    for (const auto& [name, type] : builtin_types()) list.push_back(name);
    std::ranges::sort(list);
    return list;
  }();
  return names;
}

bool Type::is_valid_width(size_t width) { return std::ranges::find(widths, width) != widths.end(); }

const std::vector<Field>& Type::fields() const {
  static const std::vector<Field> none;
  return layout_ ? layout_->fields : none;
}

const Field* Type::find_field(std::string_view name) const {
  const auto found = std::ranges::find(fields(), name, &Field::name);
  return found == fields().end() ? nullptr : &*found;
}

size_t Type::size() const { return layout_ ? layout_->size : size_of(scalar_) * (width_ == 3 ? 4 : width_); }

size_t Type::alignment() const { return layout_ ? layout_->alignment : size(); }

std::string Type::name() const {
  if (layout_) return layout_->name;
  return std::string(name_of(scalar_)) + (width_ == 1 ? "" : std::to_string(width_));
}

const std::vector<Slot>& Type::slots() const {
  static const auto table = [] {
    std::array<std::array<std::vector<Slot>, 17>, scalar_count> slots;
    for (size_t k = 0; k < scalar_count; ++k) {
      for (const size_t width : widths) slots[k][width] = vector_slots(static_cast<Scalar>(k), width);
    }
    return slots;
  }();
  return layout_ ? layout_->slots : table[static_cast<size_t>(scalar_)][width_];
}

bool Type::has_padding() const {
  size_t used = 0;
  for (const Slot& slot : slots()) used += size_of(slot.scalar);
  return used != size();
}

bool Type::operator==(const Type& other) const {
  if (is_struct() || other.is_struct())
    return layout_ == other.layout_ || (fields() == other.fields() && size() == other.size());
  return scalar_ == other.scalar_ && width_ == other.width_;
}

}  // namespace clpipe::core
