#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "expand/sweep.hpp"
#include "expand/sweep_axis.hpp"

namespace clpipe::core {

/// The points of a grid this large cannot be numbered, and nothing can be chosen from it.
constexpr SweepIndex largest_grid = SweepIndex{1} << 126;

/// The product of one map's axes.
struct Grid {
  SweepScope scope;
  std::vector<SweepAxis> axes;
  const Expression* where = nullptr;
  /// The values of `-p` that name no axis. What they depend on may be an axis in one grid and not in another.
  std::vector<AxisValue> fixed;
  /// It stops at `largest_grid`.
  SweepIndex size = 1;

  /// The place on each axis of the case at `index`; the last axis is the fastest.
  void locate(SweepIndex index, std::vector<uint64_t>& places) const {
    places.resize(axes.size());
    for (size_t k = axes.size(); k-- > 0;) {
      const SweepIndex rest = index / axes[k].size();
      places[k] = static_cast<uint64_t>(index - rest * axes[k].size());
      index = rest;
    }
  }
  SweepIndex index_of(const std::vector<uint64_t>& places) const {
    SweepIndex index = 0;
    for (size_t k = 0; k < axes.size(); ++k) index = index * axes[k].size() + places[k];
    return index;
  }
  /// The points whose ids end in `values`, such as `[n=1,m=2]`, in order. Labels may hold any character, so
  /// there can be several.
  std::vector<SweepIndex> indices_spelling(std::string_view values) const;
};

/// Shows a grid's numeric axes as variables, so that `where` is compiled once for all of its cases.
class GridScope final : public Scope, public Context {
 public:
  GridScope(const Grid& grid, Declarations& names) : grid_(grid), names_(names) {}

  void move_to(SweepIndex index) { grid_.locate(index, places_); }

  std::optional<Symbol> find(std::string_view name, const Location& where) override {
    for (size_t slot = 0; slot < grid_.axes.size(); ++slot) {
      if (grid_.axes[slot].name() != name) continue;
      if (const std::optional<Kind> kind = grid_.axes[slot].number_kind()) return VariableSymbol{slot, *kind};
    }
    return names_.find(name, where);
  }
  std::optional<Type> find_type(std::string_view name, const Location& where) override {
    return names_.find_type(name, where);
  }
  Number device_fact(std::string_view name, const Location& where) override {
    return names_.device_fact(name, where);
  }
  std::vector<std::string> names() const override { return names_.names(); }
  void warn(const Location& where, std::string message, std::vector<std::string> notes) override {
    names_.warn(where, std::move(message), std::move(notes));
  }
  Number variable(size_t slot, const Location&) override { return grid_.axes[slot].number(places_[slot]); }
  const std::byte* read(BufferRef buffer, Range elements) override { return names_.read(buffer, elements); }
  void check_time_limit() override { names_.check_time_limit(); }

 private:
  const Grid& grid_;
  Declarations& names_;
  std::vector<uint64_t> places_;
};

}  // namespace clpipe::core
