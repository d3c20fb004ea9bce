#include "expand/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "base/checked.hpp"
#include "base/text.hpp"
#include "expand/grid.hpp"
#include "expand/quick_where.hpp"

namespace clpipe::core {

struct Sweep::Axes {
  static constexpr uint64_t most_before_where = 10'000'000;
  static constexpr uint64_t most_after_where = most_listed;

  static constexpr const char* advice_for_large_sweep =
      "--sample N runs a part of a sweep of any size, and `clpipe tune` searches one";

  std::shared_ptr<const Pipeline> pipeline;
  std::optional<DeviceInfo> device;
  TimeLimit* limit = nullptr;
  Diagnostics warnings;
  std::vector<Grid> grids;
  bool is_whole = true;
  /// For each saved case, its first grid and the one after its last.
  std::vector<std::pair<size_t, size_t>> saved_grids;
  /// A listing has been refused for its length.
  mutable bool is_too_long = false;
  /// By grid. Each is made when it is first needed.
  mutable std::map<uint32_t, QuickWhere> quick_wheres;

  void build(const SweepRequest& request) {
    const size_t before = grids.size();
    is_whole = request.is_whole;
    Case base{pipeline, pipeline->name};
    for (const SweepSpec::Axis& given : request.fixed) {
      base.settings.push_back({given.name.text, parse_setting(request.settables.at(given.name.text),
                                                              given.values[0], {}, pipeline->functions)});
    }
    for (const SweepRequest::Map& map : request.maps) add_grid(map, request, base);
    if (grids.size() > before) return;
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
      grid.size = grid.size > largest_grid / axis.size() ? largest_grid : grid.size * axis.size();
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
    for (; point.index < grid.size; ++point.index) {
      if (passes_in_own_scope(point)) keep(point);
    }
  }

  bool passes_in_own_scope(SweepPoint point) const {
    const Grid& grid = grids[point.grid];
    return passes(point, [&] {
      std::vector<AxisValue> values = values_of(point);
      bool holds = false;
      grid.scope.evaluate_in(case_of(point, values),
                             [&](Declarations& names) { holds = names.evaluate(*grid.where).is_true(); });
      return holds;
    });
  }

  std::optional<bool> passes_quickly(uint32_t which, const std::vector<uint64_t>& places) const {
    if (limit != nullptr) limit->check_cancelled();
    if (grids[which].where == nullptr) return true;
    return quick_wheres.try_emplace(which, grids[which], *pipeline).first->second.evaluate(places);
  }

  bool keeps(SweepPoint point) const try {
    std::vector<uint64_t> places;
    grids[point.grid].locate(point.index, places);
    const std::optional<bool> known = passes_quickly(point.grid, places);
    return known ? *known : passes_in_own_scope(point);
  } catch (const Unresolved&) {
    return true;
  }

  /// The points that have this id before namesakes are numbered, in order. `where` is not asked.
  std::vector<SweepPoint> points_called(std::string_view id) const {
    std::vector<SweepPoint> points;
    if (!id.starts_with(pipeline->name)) return points;
    for (uint32_t which = 0; which < grids.size(); ++which) {
      for (const SweepIndex index : grids[which].indices_spelling(id.substr(pipeline->name.size())))
        points.push_back({which, 0, index});
    }
    return points;
  }

  std::string spelling_of(SweepPoint point) const {
    std::string spelling;
    for (const AxisValue& value : values_of(point)) spelling.append(value.spelling).push_back('\0');
    return spelling;
  }

  bool has_distinct_ids() const {
    const auto is_numeric = [](const SweepAxis& axis) { return axis.number_kind().has_value(); };
    return grids.size() == 1 && std::ranges::all_of(grids[0].axes, is_numeric);
  }

  void refuse_long_listing() const {
    uint64_t total = 0;
    for (const Grid& grid : grids) {
      uint64_t size = 1;
      for (const SweepAxis& axis : grid.axes) {
        size = checked_multiply(size, axis.size()).value_or(UINT64_MAX);
        if (size <= most_before_where - total) continue;
        is_too_long = true;
        fail_input(axis.where(),
                   fmt::format("with the {} of '{}', the sweep is past the limit of {}",
                               counted(axis.size(), "value"), axis.name(),
                               grid.where != nullptr ? "10 million cases before 'where'" : "100,000 cases"),
                   {advice_for_large_sweep});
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
      is_too_long = true;
      fail_input(where, "the sweep is past the limit of 100,000 cases",
                 {"shorten an axis, or drop more cases with 'where'", advice_for_large_sweep});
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

  /// `points` are in the order of their grids.
  void warn_of_dropped_cases(const std::vector<SweepPoint>& points) {
    if (points.empty() && !grids.empty())
      return warnings.warn(grids[0].where->where, "'where' drops every case of the sweep");
    for (const auto& [first, end] : saved_grids) {
      const auto kept = std::ranges::lower_bound(points, first, {}, &SweepPoint::grid);
      if (kept != points.end() && kept->grid < end) continue;
      const SweepPoint dropped{.grid = static_cast<uint32_t>(first)};
      warnings.warn(grids[first].where->where, fmt::format("'where' drops {}, which --cases-from names",
                                                           id_of(dropped, values_of(dropped))));
    }
  }

  /// A case that two grids both give is kept once. Different cases whose ids read alike are numbered.
  void separate_ids(std::vector<SweepPoint>& points) const {
    if (has_distinct_ids()) return;
    std::unordered_map<std::string, std::vector<std::string>> spellings_by_id;
    std::vector<SweepPoint> distinct;
    for (SweepPoint point : points) {
      std::string spelling = spelling_of(point);
      std::vector<std::string>& alike = spellings_by_id[id_of(point, values_of(point))];
      if (std::ranges::find(alike, spelling) != alike.end()) continue;
      alike.push_back(std::move(spelling));
      if (alike.size() > 1) point.namesake = static_cast<uint32_t>(alike.size());
      distinct.push_back(point);
    }
    points = std::move(distinct);
  }
};

Sweep::Sweep(std::shared_ptr<const Pipeline> pipeline, const std::vector<Override>& overrides,
             const DeviceInfo* device, TimeLimit* limit, std::span<const SavedCase> saved)
    : axes_(std::make_shared<Axes>()) {
  axes_->pipeline = std::move(pipeline);
  if (device != nullptr) axes_->device = *device;
  axes_->limit = limit;
  if (saved.empty()) axes_->build(SweepRequest(*axes_->pipeline, overrides));
  for (const SavedCase* each :
       saved_cases_of(*axes_->pipeline, saved, overrides, device != nullptr ? device->name : "")) {
    const size_t first = axes_->grids.size();
    axes_->build(SweepRequest(*axes_->pipeline, overrides, each));
    axes_->saved_grids.emplace_back(first, axes_->grids.size());
  }
}

std::vector<SweepPoint> Sweep::list() const {
  axes_->refuse_long_listing();
  std::vector<SweepPoint> points;
  for (uint32_t grid = 0; grid < axes_->grids.size(); ++grid) axes_->list_grid(grid, points);
  axes_->warn_of_dropped_cases(points);
  if (points.size() <= Axes::most_after_where) axes_->separate_ids(points);
  return points;
}

std::optional<std::vector<SweepPoint>> Sweep::try_list() const try { return list(); } catch (const Error&) {
  if (!axes_->is_too_long) throw;
  return std::nullopt;
}

bool Sweep::is_large() const {
  SweepIndex total = 0;
  return std::ranges::any_of(axes_->grids,
                             [&](const Grid& grid) { return (total += grid.size) > most_listed; });
}

std::span<const Grid> Sweep::grids() const { return axes_->grids; }

std::optional<SweepPoint> Sweep::admit(SweepPoint point) const {
  point.namesake = 0;
  if (!axes_->keeps(point)) return std::nullopt;
  if (axes_->has_distinct_ids()) return point;
  std::set<std::string> earlier;
  for (const SweepPoint other : axes_->points_called(id(point))) {
    if (other.grid == point.grid && other.index == point.index) break;
    if (axes_->keeps(other)) earlier.insert(axes_->spelling_of(other));
  }
  if (earlier.empty()) return point;
  if (!earlier.insert(axes_->spelling_of(point)).second) return std::nullopt;
  point.namesake = static_cast<uint32_t>(earlier.size());
  return point;
}

bool Sweep::rules_out(uint32_t grid, const std::vector<uint64_t>& places) const {
  return !axes_->passes_quickly(grid, places).value_or(true);
}

std::optional<SweepPoint> Sweep::find(std::string_view wanted) const {
  for (const std::string_view plain : {wanted, wanted.substr(0, wanted.rfind('#'))}) {
    for (const SweepPoint candidate : axes_->points_called(plain)) {
      if (const std::optional<SweepPoint> point = admit(candidate); point && id(*point) == wanted)
        return point;
    }
  }
  return std::nullopt;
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

std::optional<Sweep::GroupName> Sweep::group_name(SweepPoint point, std::string_view axis) const {
  std::vector<AxisValue> values = axes_->values_of(point);
  const auto varied = std::ranges::find_if(
      values, [&](const AxisValue& value) { return value.setting.axis && value.setting.name == axis; });
  if (varied == values.end()) return std::nullopt;
  varied->label = "*";
  std::string spelled = axes_->id_of({}, values);
  std::ranges::sort(values, {},
                    [](const AxisValue& value) -> const std::string& { return value.setting.name; });
  return GroupName{std::move(spelled), axes_->id_of({}, values)};
}

bool Sweep::is_whole() const { return axes_->is_whole; }

const Diagnostics& Sweep::warnings() const { return axes_->warnings; }

}  // namespace clpipe::core
