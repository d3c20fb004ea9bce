#include "expand/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/checked.hpp"
#include "base/text.hpp"
#include "expand/sweep_axis.hpp"

namespace clpipe::core {
namespace {

constexpr uint64_t most_before_where = 10'000'000;
constexpr uint64_t most_after_where = 100'000;

using Settables = std::map<std::string, Settable, std::less<>>;

/// `--sweep NAME=1,max(2,3)`: the values are cut at the commas outside brackets.
SweepSpec::Axis axis_from(const Override& given) {
  const SourceText all =
      SourceText::standalone((given.is_axis ? "--sweep " : "-p ") + given.name, given.text);
  SweepSpec::Axis axis{{given.name, all.where}};
  if (!given.is_axis) {
    axis.values.push_back(all);
    return axis;
  }
  std::string_view text = trim(all.text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  int depth = 0;
  for (size_t start = 0, at = 0; at <= text.size(); ++at) {
    const char c = at < text.size() ? text[at] : ',';
    if (c == '(' || c == '[' || c == '{') ++depth;
    if (c == ')' || c == ']' || c == '}') --depth;
    if (c != ',' || (depth > 0 && at < text.size())) continue;
    const std::string_view piece = trim(text.substr(start, at - start));
    const Location where{all.where.file, static_cast<uint32_t>(piece.data() - all.text.data()),
                         static_cast<uint32_t>(piece.size())};
    if (piece.empty()) fail_input(where, fmt::format("a value of '{}' is missing here", given.name));
    axis.values.push_back({std::string(piece), where});
    start = at + 1;
  }
  axis.is_list = axis.values.size() > 1;
  return axis;
}

/// The pipeline's sweep with the command line applied, before anything is evaluated.
struct Request {
  struct Axis {
    SweepSpec::Axis spec;
    /// Empty, the working directory, for values from the command line.
    std::filesystem::path folder;
  };
  struct Map {
    std::vector<Axis> axes;
    const Expression* where = nullptr;

    Axis* find(std::string_view name) {
      const auto found = std::find_if(axes.begin(), axes.end(),
                                      [&](const Axis& axis) { return axis.spec.name.text == name; });
      return found == axes.end() ? nullptr : &*found;
    }
  };

  std::vector<Map> maps;
  /// The values of `-p`: those that choose among the maps of a union, and those that name no axis.
  std::vector<SweepSpec::Axis> selectors;
  std::vector<SweepSpec::Axis> fixed;

  Request(const Pipeline& pipeline, const std::vector<Override>& overrides, const Settables& settables) {
    for (const SweepSpec& spec : pipeline.sweep) {
      Map& map = maps.emplace_back(Map{{}, spec.where ? &*spec.where : nullptr});
      for (const SweepSpec::Axis& axis : spec.axes) map.axes.push_back({axis, pipeline.path.parent_path()});
    }
    if (maps.empty()) maps.emplace_back();
    for (const Override& given : overrides) {
      if (given.is_axis && settables.contains(given.name)) set_axis(axis_from(given));
    }
    for (auto given = overrides.begin(); given != overrides.end(); ++given) {
      const auto sets_it = [&](const Override& later) { return !later.is_axis && later.name == given->name; };
      if (given->is_axis || !settables.contains(given->name) ||
          std::any_of(given + 1, overrides.end(), sets_it))
        continue;
      pin(axis_from(*given), pipeline.sweep_is_union);
    }
  }

  void set_axis(const SweepSpec::Axis& spec) {
    for (Map& map : maps) {
      Axis* axis = map.find(spec.name.text);
      (axis != nullptr ? *axis : map.axes.emplace_back()) = {spec, {}};
    }
  }

  void pin(const SweepSpec::Axis& spec, bool is_union) {
    if (std::none_of(maps.begin(), maps.end(),
                     [&](Map& map) { return map.find(spec.name.text) != nullptr; })) {
      fixed.push_back(spec);
    } else if (is_union) {
      selectors.push_back(spec);
    } else {
      *maps[0].find(spec.name.text) = {spec, {}};
    }
  }
};

}  // namespace

/// The product of one map's axes.
struct Grid {
  std::vector<SweepAxis> axes;
  const Expression* where = nullptr;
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

 private:
  const Grid& grid_;
  Declarations& names_;
  std::vector<uint64_t> places_;
};

struct Sweep::Axes {
  /// A case that is kept.
  struct Choice {
    uint32_t grid = 0;
    uint32_t index = 0;
  };

  std::shared_ptr<const Pipeline> pipeline;
  std::optional<DeviceInfo> device;
  std::vector<Grid> grids;
  /// For each grid, since what a value depends on may be an axis in one and not in another.
  std::vector<std::vector<AxisValue>> fixed;
  std::vector<Choice> choices;
  /// By place in `choices`, for an id that an earlier case has.
  std::unordered_map<size_t, size_t> repeats;

  const DeviceInfo* device_or_null() const { return device ? &*device : nullptr; }

  std::vector<AxisValue> values_of(Choice choice) const {
    const Grid& grid = grids[choice.grid];
    std::vector<uint64_t> places;
    grid.locate(choice.index, places);
    std::vector<AxisValue> values;
    values.reserve(places.size() + fixed[choice.grid].size());
    for (size_t k = 0; k < places.size(); ++k) values.push_back(grid.axes[k][places[k]]);
    values.insert(values.end(), fixed[choice.grid].begin(), fixed[choice.grid].end());
    return values;
  }

  Case case_of(std::vector<AxisValue>& values) const {
    Case made{pipeline, pipeline->name};
    made.settings.reserve(values.size());
    const char* separator = "[";
    for (AxisValue& value : values) {
      if (value.setting.axis)
        made.id.append(std::exchange(separator, ","))
            .append(value.setting.name)
            .append("=")
            .append(value.label);
      made.settings.push_back(std::move(value.setting));
    }
    if (*separator == ',') made.id += ']';
    return made;
  }

  void build(const std::vector<Override>& overrides, Diagnostics& warnings) {
    const Settables settables = settables_of(*pipeline);
    const Request request(*pipeline, overrides, settables);
    Case base{pipeline, pipeline->name};
    for (const SweepSpec::Axis& given : request.fixed) {
      base.settings.push_back(
          {given.name.text, parse_setting(settables.at(given.name.text), given.values[0], {})});
    }
    std::vector<Prospect> prospects;
    uint64_t total = 0;
    for (const Request::Map& map : request.maps) {
      std::vector<std::pair<std::string, Settable>> open;
      for (const Request::Axis& axis : map.axes) open.emplace_back(*settables.find(axis.spec.name.text));
      Prospect prospect(base, open, device_or_null(), warnings);
      if (!add_grid(map, request, settables, prospect)) continue;
      count_cases(grids.back(), total);
      prospects.push_back(std::move(prospect));
    }
    if (grids.empty()) report_no_map(request.selectors);
    for (uint32_t grid = 0; grid < grids.size(); ++grid) choose(grid, prospects[grid]);
    if (choices.empty()) warnings.warn(grids[0].where->where, "'where' drops every case of the sweep");
    if (choices.size() <= most_after_where) separate_ids();
  }

  /// False if `-p` rules the map out.
  bool add_grid(const Request::Map& map, const Request& request, const Settables& settables,
                const Prospect& prospect) {
    Grid grid{.where = map.where};
    for (const Request::Axis& axis : map.axes) {
      grid.axes.emplace_back(axis.spec, settables.at(axis.spec.name.text), axis.folder, prospect);
    }
    const auto value_of = [&](const SweepSpec::Axis& given) {
      return make_value(given.name, settables.at(given.name.text), given.values[0], {}, prospect, false);
    };
    for (const SweepSpec::Axis& selector : request.selectors) {
      const auto axis = std::find_if(grid.axes.begin(), grid.axes.end(), [&](const SweepAxis& each) {
        return each.name() == selector.name.text;
      });
      if (axis == grid.axes.end()) return false;
      axis->narrow_to(value_of(selector));
      if (axis->size() == 0) return false;
    }
    grids.push_back(std::move(grid));
    fixed.emplace_back();
    for (const SweepSpec::Axis& given : request.fixed) fixed.back().push_back(value_of(given));
    return true;
  }

  [[noreturn]] void report_no_map(const std::vector<SweepSpec::Axis>& selectors) const {
    std::vector<std::string> wanted;
    for (const SweepSpec::Axis& each : selectors)
      wanted.push_back(each.name.text + "=" + each.values[0].text);
    fail_input(
        selectors[0].name.where,
        fmt::format("no map in the sweep of '{}' lists {}", pipeline->name, join(wanted, " with ")),
        {fmt::format("-p chooses among a list of maps; to set the value in all of them, use --sweep {}",
                     wanted[0])});
  }

  static void count_cases(Grid& grid, uint64_t& total) {
    for (const SweepAxis& axis : grid.axes) {
      grid.size = checked_multiply(grid.size, axis.size()).value_or(UINT64_MAX);
      if (grid.size > most_before_where - std::min(total, most_before_where)) {
        fail_input(axis.where(),
                   fmt::format("with the {} of '{}', the sweep is past the limit of {}",
                               counted(axis.size(), "value"), axis.name(),
                               grid.where != nullptr ? "10 million cases before 'where'" : "100,000 cases"));
      }
    }
    total += grid.size;
  }

  void keep(Choice choice) {
    const Grid& grid = grids[choice.grid];
    choices.push_back(choice);
    if (choices.size() <= most_after_where) return;
    const Location& where = grid.where != nullptr ? grid.where->where
                            : grid.axes.empty()   ? pipeline->where
                                                  : grid.axes[0].where();
    fail_input(where, "the sweep is past the limit of 100,000 cases",
               {"shorten an axis, or drop more cases with 'where'"});
  }

  void choose(uint32_t which, const Prospect& prospect) {
    const Grid& grid = grids[which];
    const size_t before = choices.size();
    if (grid.where == nullptr) {
      for (uint32_t index = 0; index < grid.size; ++index) keep({which, index});
      return;
    }
    try {
      if (filter_at_once(which, prospect)) return;
      choices.resize(before);
      filter_case_by_case(which, prospect);
    } catch (const Unresolved&) {
      choices.resize(before);
      for (uint32_t index = 0; index < grid.size; ++index) choices.push_back({which, index});
    }
  }

  /// Evaluates `where` for one case, and names the case if that fails.
  template <class Test>
  void filter(Choice choice, const Test& passes) {
    bool is_kept = false;
    try {
      is_kept = passes();
    } catch (Error& error) {
      std::vector<AxisValue> values = values_of(choice);
      error.add_note("in the case " + case_of(values).id);
      throw;
    }
    if (is_kept) keep(choice);
  }

  /// False if `where` needs an axis other than as a number: a type, or a value that is derived from one.
  bool filter_at_once(uint32_t which, const Prospect& prospect) {
    const Grid& grid = grids[which];
    return prospect.evaluate([&](Declarations& names) {
      GridScope scope(grid, names);
      const Formula condition(*grid.where, scope);
      for (uint32_t index = 0; index < grid.size; ++index) {
        scope.move_to(index);
        filter({which, index}, [&] { return condition.evaluate(scope).is_true(); });
      }
    });
  }

  void filter_case_by_case(uint32_t which, const Prospect& prospect) {
    const Grid& grid = grids[which];
    for (uint32_t index = 0; index < grid.size; ++index) {
      filter({which, index}, [&] {
        std::vector<AxisValue> values = values_of({which, index});
        bool passes = false;
        prospect.evaluate_in(case_of(values),
                             [&](Declarations& names) { passes = names.evaluate(*grid.where).is_true(); });
        return passes;
      });
    }
  }

  /// A case that two maps of a union both give is kept once. Different cases that read alike are numbered.
  void separate_ids() {
    if (grids.size() == 1 &&
        std::all_of(grids[0].axes.begin(), grids[0].axes.end(),
                    [](const SweepAxis& axis) { return axis.number_kind().has_value(); })) {
      return;
    }
    std::unordered_map<std::string, std::vector<std::string>> spellings_by_id;
    std::vector<Choice> distinct;
    for (const Choice choice : choices) {
      std::vector<AxisValue> values = values_of(choice);
      std::string spelling;
      for (const AxisValue& value : values) spelling.append(value.spelling).push_back('\0');
      std::vector<std::string>& alike = spellings_by_id[case_of(values).id];
      if (std::find(alike.begin(), alike.end(), spelling) != alike.end()) continue;
      alike.push_back(std::move(spelling));
      if (alike.size() > 1) repeats[distinct.size()] = alike.size();
      distinct.push_back(choice);
    }
    choices = std::move(distinct);
  }
};

bool is_settable(const Pipeline& pipeline, std::string_view name) {
  return settables_of(pipeline).contains(name);
}

std::vector<std::string> settable_names(const Pipeline& pipeline) {
  std::vector<std::string> names;
  for (const auto& each : settables_of(pipeline)) names.push_back(each.first);
  return names;
}

Sweep::Sweep(std::shared_ptr<const Pipeline> pipeline, const std::vector<Override>& overrides,
             const DeviceInfo* device, Diagnostics& warnings) {
  auto axes = std::make_shared<Axes>();
  axes->pipeline = std::move(pipeline);
  if (device != nullptr) axes->device = *device;
  axes->build(overrides, warnings);
  axes_ = std::move(axes);
}

size_t Sweep::size() const { return axes_->choices.size(); }

Case Sweep::operator[](size_t index) const {
  std::vector<AxisValue> values = axes_->values_of(axes_->choices[index]);
  Case made = axes_->case_of(values);
  if (const auto repeat = axes_->repeats.find(index); repeat != axes_->repeats.end()) {
    made.id += fmt::format("#{}", repeat->second);
  }
  for (size_t k = 0; k < values.size(); ++k) {
    if (!values[k].varies) continue;
    // A mistake in the value is reported when the case is run or checked.
    Diagnostics ignored;
    ignored.attempt([&] {
      Declarations names(made, axes_->device_or_null(), ignored);
      made.settings[k].shown = names.evaluate(std::get<Expression>(made.settings[k].value));
    });
  }
  return made;
}

}  // namespace clpipe::core
