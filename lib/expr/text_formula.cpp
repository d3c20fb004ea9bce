#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/text.hpp"
#include "data/convert.hpp"
#include "expr/formula.hpp"

namespace clpipe::core {

/// A region in `print`, or one field of each of its elements.
class ShownRegion {
 public:
  ShownRegion(RegionFormula region, std::vector<Slot> slots, size_t path_length,
              std::optional<TextFormat> format)
      : region_(std::move(region)),
        slots_(std::move(slots)),
        path_length_(path_length),
        format_(std::move(format)) {}

  Uses uses() const {
    Uses all{.buffers = {{region_.buffer().id, region_.is_initial()}}};
    all.add(region_.uses());
    return all;
  }

  std::string show(Context& context) const {
    constexpr size_t one_read = size_t{1} << 16;
    Walk walk{context, region_.evaluate(context)};
    const bool is_small = walk.region.span().size() * region_.buffer().type.size() <= one_read;
    if (walk.region.count() == 0) return "[]";
    if (is_small || region_.is_computed()) walk.all = region_.read(context, walk.region);
    return show_axis(walk, 0, walk.region.first);
  }

 private:
  struct Walk {
    Context& context;
    Region region;
    /// Unless the elements that are shown are fetched one by one.
    HostView all;
  };

  std::string show_axis(const Walk& walk, size_t axis, size_t first) const {
    constexpr size_t most_in_full = 32;
    const Region& region = walk.region;
    if (axis == region.shape.rank) return show_element(walk, first);
    const size_t extent = region.shape[axis];
    const size_t edge = region.count() <= most_in_full ? extent : region.shape.rank == 1 ? 8 : 3;
    std::vector<std::string> parts;
    for (size_t k = 0; k < extent; ++k) {
      if (k == edge && extent > 2 * edge) {
        parts.emplace_back("...");
        k = extent - edge;
      }
      parts.push_back(show_axis(walk, axis + 1, first + k * region.strides[axis]));
    }
    return fmt::format("[{}]", join(parts, ", "));
  }

  std::string show_element(const Walk& walk, size_t index) const {
    const Type& type = region_.buffer().type;
    const std::byte* data =
        walk.all.data != nullptr ? walk.all.data : region_.read(walk.context, Region::flat(index, 1)).data;
    // The components of one vector need no names.
    const bool named = std::ranges::any_of(slots_, [&](const Slot& slot) {
      return slot.lane != static_cast<size_t>(&slot - slots_.data()) || slot.path.ends_with(']');
    });
    std::vector<std::string> parts;
    for (const Slot& slot : slots_) {
      const Number number = load_value(slot.scalar, data + index * type.size() + slot.offset);
      const std::string value =
          format_ ? format_->apply(number, slot.scalar) : to_string(number, slot.scalar);
      std::string_view path = std::string_view(slot.path).substr(path_length_);
      if (path.starts_with('.')) path.remove_prefix(1);
      parts.push_back(named && !path.empty() ? fmt::format("{}: {}", path, value) : value);
    }
    if (parts.size() == 1) return parts[0];
    return named ? fmt::format("{{{}}}", join(parts, ", ")) : fmt::format("({})", join(parts, ", "));
  }

  RegionFormula region_;
  std::vector<Slot> slots_;
  /// How much of each slot's path the user spelled.
  size_t path_length_;
  std::optional<TextFormat> format_;
};

struct ShownNumber {
  Formula formula;
  std::optional<TextFormat> format;
};

namespace {

/// Empty if the expression is something else, or a mistake that compiling it as a number will name.
std::optional<ShownRegion> shown_region(const Expression& expression, const std::optional<TextFormat>& format,
                                        Scope& scope) {
  std::string path;
  const Expression* base = &expression;
  for (; base->form == Expression::Form::member; base = base->operands.data())
    path.insert(0, "." + base->text);
  if (root_buffer(*base, scope) == nullptr) return std::nullopt;
  RegionFormula region(*base, scope);
  std::vector<Slot> slots;
  for (const Slot& slot : region.buffer().type.slots()) {
    if (slot.path == path || slot.path.starts_with(path + ".") || slot.path.starts_with(path + "["))
      slots.push_back(slot);
  }
  if (slots.empty()) return std::nullopt;
  return ShownRegion(std::move(region), std::move(slots), path.size(), format);
}

}  // namespace

struct TextFormula::Compiled {
  std::vector<std::variant<std::string, ShownNumber, ShownRegion>> pieces;
  Location where;
  Uses uses;
  std::optional<std::filesystem::path> folder;
  bool is_code = false;

  /// A text param, a type's name or any other text, if that is what `value` is.
  std::optional<std::string> named_text(const Expression& value, Scope& scope) {
    if (value.form != Expression::Form::name) return text_of(value, scope);
    const std::optional<Symbol> found = scope.find(value.text, value.where);
    if (const auto* text = found ? std::get_if<TextSymbol>(&*found) : nullptr) {
      if (pieces.empty()) folder = text->folder;
      return text->text;
    }
    const std::optional<Type> type = found ? std::nullopt : scope.find_type(value.text, value.where);
    return type ? std::optional(type->name()) : std::nullopt;
  }

  void add_value(const Expression& value, const std::optional<TextFormat>& format, Scope& scope,
                 bool takes_regions) {
    if (const std::optional<std::string> text = named_text(value, scope)) {
      pieces.emplace_back(format ? format->apply(*text) : *text);
      return;
    }
    if (format) format->require_numeric();
    if (auto region = takes_regions ? shown_region(value, format, scope) : std::nullopt) {
      uses.add(region->uses());
      pieces.emplace_back(std::move(*region));
      return;
    }
    Formula formula(value, scope);
    uses.add(formula.uses());
    pieces.emplace_back(ShownNumber{std::move(formula), format});
  }
};

TextFormula::TextFormula(const Template& text, Scope& scope, Use use) {
  auto made = std::make_shared<Compiled>();
  made->where = text.where;
  made->is_code = use == Use::code;
  for (const Template::Piece& piece : text.pieces) {
    if (!piece.text.empty()) made->pieces.emplace_back(piece.text);
    if (piece.value) made->add_value(*piece.value, piece.format, scope, use == Use::print);
  }
  compiled_ = std::move(made);
}

const Location& TextFormula::where() const { return compiled_->where; }
const Uses& TextFormula::uses() const { return compiled_->uses; }
const std::optional<std::filesystem::path>& TextFormula::folder() const { return compiled_->folder; }

std::string TextFormula::evaluate(Context& context) const {
  const Overloaded show{
      [](const std::string& text) { return text; },
      [&](const ShownNumber& number) {
        const Formula& formula = number.formula;
        const Number value = formula.evaluate(context);
        if (number.format) return number.format->apply(value, formula.precision());
        return compiled_->is_code ? to_literal(value, formula.precision())
                                  : to_string(value, formula.precision());
      },
      [&](const ShownRegion& region) { return region.show(context); },
  };
  std::string text;
  for (const auto& piece : compiled_->pieces) text += std::visit(show, piece);
  return text;
}

}  // namespace clpipe::core
