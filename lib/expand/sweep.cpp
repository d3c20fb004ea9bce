#include "expand/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "base/checked.hpp"
#include "base/text.hpp"
#include "expand/sweep_axis.hpp"

namespace clpipe::core {

/// The product of one map's axes.
struct Grid {
  SweepScope scope;
  std::vector<SweepAxis> axes;
  const Expression* where = nullptr;
  /// The values of `-p` that name no axis. What they depend on may be an axis in one grid and not in another.
  std::vector<AxisValue> fixed;
  /// UINT64_MAX if that is too few.
  uint64_t size = 1;

  /// The place on each axis of the case at `index`; the last axis is the fastest.
  void locate(uint64_t index, std::vector<uint64_t>& places) const {
    places.resize(axes.size());
    for (size_t k = axes.size(); k-- > 0; index /= axes[k].size()) places[k] = index % axes[k].size();
  }
};

/// Shows a grid's numeric axes as variables, so that `where` is compiled once for all of its cases.
class GridScope final : public Scope, public Context {
 public:
  GridScope(const Grid& grid, Declarations& names) : grid_(grid), names_(names) {}

  void move_to(uint64_t index) { grid_.locate(index, places_); }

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

struct Sweep::Axes {
  static constexpr uint64_t most_before_where = 10'000'000;
  static constexpr uint64_t most_after_where = 100'000;

  std::shared_ptr<const Pipeline> pipeline;
  std::optional<DeviceInfo> device;
  TimeLimit* limit = nullptr;
  Diagnostics warnings;
  std::vector<Grid> grids;
  bool is_whole = true;

  void build(const SweepRequest& request) {
    is_whole = request.is_whole;
    Case base{pipeline, pipeline->name};
    for (const SweepSpec::Axis& given : request.fixed) {
      base.settings.push_back(
          {given.name.text, parse_setting(request.settables.at(given.name.text), given.values[0], {})});
    }
    for (const SweepRequest::Map& map : request.maps) add_grid(map, request, base);
    if (!grids.empty()) return;
    std::vector<std::string> wanted;
    for (const SweepSpec::Axis& each : request.selectors)
      wanted.push_back(each.name.text + "=" + each.values[0].text);
    fail_input(
        request.selectors[0].name.where,
        fmt::format("no map in the sweep of '{}' lists {}", pipeline->name, join(wanted, " with ")),
        {fmt::format("-p chooses among a list of maps; to set the value in all of them, use --sweep {}",
                     wanted[0])});
  }

  /// It adds nothing if `-p` rules the map out.
  void add_grid(const SweepRequest::Map& map, const SweepRequest& request, const Case& base) {
    std::vector<std::pair<std::string, Settable>> names;
    for (const SweepRequest::Axis& axis : map.axes)
      names.emplace_back(*request.settables.find(axis.spec.name.text));
    Grid grid{.scope = {base, names, device ? &*device : nullptr, warnings, limit}, .where = map.where};
    for (const SweepRequest::Axis& axis : map.axes) {
      grid.axes.emplace_back(axis.spec, request.settables.at(axis.spec.name.text), axis.folder, grid.scope);
    }
    const auto value_of = [&](const SweepSpec::Axis& given) {
      return make_value(given.name, request.settables.at(given.name.text), given.values[0], {}, grid.scope,
                        false);
    };
    for (const SweepSpec::Axis& selector : request.selectors) {
      const auto axis = std::ranges::find(grid.axes, selector.name.text, &SweepAxis::name);
      if (axis == grid.axes.end()) return;
      axis->narrow_to(value_of(selector));
      if (axis->size() == 0) return;
    }
    for (const SweepSpec::Axis& given : request.fixed) grid.fixed.push_back(value_of(given));
    for (const SweepAxis& axis : grid.axes)
      grid.size = checked_multiply(grid.size, axis.size()).value_or(UINT64_MAX);
    grids.push_back(std::move(grid));
  }

  std::vector<AxisValue> values_of(SweepPoint point) const {
    const Grid& grid = grids.at(point.grid);
    std::vector<uint64_t> places;
    grid.locate(point.index, places);
    std::vector<AxisValue> values;
    values.reserve(places.size() + grid.fixed.size());
    for (size_t k = 0; k < places.size(); ++k) values.push_back(grid.axes[k][places[k]]);
    values.insert(values.end(), grid.fixed.begin(), grid.fixed.end());
    return values;
  }

  std::string id_of(SweepPoint point, const std::vector<AxisValue>& values) const {
    std::string id = pipeline->name;
    const char* separator = "[";
    for (const AxisValue& value : values) {
      if (!value.setting.axis) continue;
      id.append(std::exchange(separator, ",")).append(value.setting.name).append("=").append(value.label);
    }
    if (*separator == ',') id += ']';
    return point.namesake == 0 ? id : fmt::format("{}#{}", id, point.namesake);
  }

  /// It takes the settings out of `values`.
  Case case_of(SweepPoint point, std::vector<AxisValue>& values) const {
    Case made{pipeline, id_of(point, values)};
    made.settings.reserve(values.size());
    for (AxisValue& value : values) made.settings.push_back(std::move(value.setting));
    return made;
  }

  /// Evaluates `where` for one point, and names the case if that fails.
  bool passes(SweepPoint point, FunctionRef<bool()> where) const {
    try {
      if (limit != nullptr) limit->check_cancelled();
      if (limit != nullptr) limit->restart();
      return where();
    } catch (Error& error) {
      error.place_at(grids[point.grid].where->where);
      error.add_note("in the case " + id_of(point, values_of(point)));
      throw;
    }
  }

  /// Calls `keep` for each of the grid's points that `where` keeps. It compiles `where` once, unless that
  /// needs an axis other than as a number: a type, or a value that is derived from an axis.
  void filter(uint32_t which, FunctionRef<void(SweepPoint)> keep) const {
    const Grid& grid = grids[which];
    SweepPoint point{.grid = which};
    try {
      grid.scope.evaluate([&](Declarations& names) {
        GridScope scope(grid, names);
        const Formula condition(*grid.where, scope);
        for (; point.index < grid.size; ++point.index) {
          scope.move_to(point.index);
          if (passes(point, [&] { return condition.evaluate(scope).is_true(); })) keep(point);
        }
      });
    } catch (Error& error) {
      error.place_at(grid.where->where);
      throw;
    }
    const auto in_its_own_scope = [&] {
      std::vector<AxisValue> values = values_of(point);
      bool holds = false;
      grid.scope.evaluate_in(case_of(point, values),
                             [&](Declarations& names) { holds = names.evaluate(*grid.where).is_true(); });
      return holds;
    };
    for (; point.index < grid.size; ++point.index) {
      if (passes(point, in_its_own_scope)) keep(point);
    }
  }

  void refuse_long_listing() const {
    uint64_t total = 0;
    for (const Grid& grid : grids) {
      uint64_t size = 1;
      for (const SweepAxis& axis : grid.axes) {
        size = checked_multiply(size, axis.size()).value_or(UINT64_MAX);
        if (size <= most_before_where - total) continue;
        fail_input(axis.where(),
                   fmt::format("with the {} of '{}', the sweep is past the limit of {}",
                               counted(axis.size(), "value"), axis.name(),
                               grid.where != nullptr ? "10 million cases before 'where'" : "100,000 cases"));
      }
      total += size;
    }
  }

  void list_grid(uint32_t which, std::vector<SweepPoint>& points) const {
    const Grid& grid = grids[which];
    const auto keep = [&](SweepPoint point) {
      points.push_back(point);
      if (points.size() <= most_after_where) return;
      const Location& where = grid.where != nullptr ? grid.where->where
                              : grid.axes.empty()   ? pipeline->where
                                                    : grid.axes[0].where();
      fail_input(where, "the sweep is past the limit of 100,000 cases",
                 {"shorten an axis, or drop more cases with 'where'"});
    };
    const size_t before = points.size();
    try {
      if (grid.where != nullptr) return filter(which, keep);
      for (uint64_t index = 0; index < grid.size; ++index) keep({which, 0, index});
    } catch (const Unresolved&) {
      points.resize(before);
      for (uint64_t index = 0; index < grid.size; ++index) points.push_back({which, 0, index});
    }
  }

  /// A case that two grids both give is kept once. Different cases whose ids read alike are numbered.
  void separate_ids(std::vector<SweepPoint>& points) const {
    const auto is_numeric = [](const SweepAxis& axis) { return axis.number_kind().has_value(); };
    if (grids.size() == 1 && std::ranges::all_of(grids[0].axes, is_numeric)) return;
    std::unordered_map<std::string, std::vector<std::string>> spellings_by_id;
    std::vector<SweepPoint> distinct;
    for (SweepPoint point : points) {
      const std::vector<AxisValue> values = values_of(point);
      std::string spelling;
      for (const AxisValue& value : values) spelling.append(value.spelling).push_back('\0');
      std::vector<std::string>& alike = spellings_by_id[id_of(point, values)];
      if (std::ranges::find(alike, spelling) != alike.end()) continue;
      alike.push_back(std::move(spelling));
      if (alike.size() > 1) point.namesake = static_cast<uint32_t>(alike.size());
      distinct.push_back(point);
    }
    points = std::move(distinct);
  }
};

Sweep::Sweep(std::shared_ptr<const Pipeline> pipeline, const std::vector<Override>& overrides,
             const DeviceInfo* device, TimeLimit* limit)
    : axes_(std::make_shared<Axes>()) {
  axes_->pipeline = std::move(pipeline);
  if (device != nullptr) axes_->device = *device;
  axes_->limit = limit;
  axes_->build(SweepRequest(*axes_->pipeline, overrides));
}

std::vector<SweepPoint> Sweep::list() const {
  axes_->refuse_long_listing();
  std::vector<SweepPoint> points;
  for (uint32_t grid = 0; grid < axes_->grids.size(); ++grid) axes_->list_grid(grid, points);
  if (points.empty())
    axes_->warnings.warn(axes_->grids[0].where->where, "'where' drops every case of the sweep");
  if (points.size() <= Axes::most_after_where) axes_->separate_ids(points);
  return points;
}

Case Sweep::operator[](SweepPoint point) const {
  std::vector<AxisValue> values = axes_->values_of(point);
  Case made = axes_->case_of(point, values);
  for (size_t k = 0; k < values.size(); ++k) {
    if (!values[k].varies) continue;
    Setting& setting = made.settings[k];
    try {
      axes_->grids[point.grid].scope.evaluate_in(made, [&](Declarations& names) {
        setting.shown = names.evaluate(std::get<Expression>(setting.value));
      });
    } catch (const std::exception&) {
      // The value keeps its spelling. What is wrong with it is reported when the case is run or checked.
      continue;
    }
  }
  return made;
}

std::string Sweep::id(SweepPoint point) const { return axes_->id_of(point, axes_->values_of(point)); }

bool Sweep::is_whole() const { return axes_->is_whole; }

const Diagnostics& Sweep::warnings() const { return axes_->warnings; }

}  // namespace clpipe::core
