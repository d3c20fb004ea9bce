#include "expand/sweep_request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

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

SweepRequest::Axis* axis_named(SweepRequest::Map& map, std::string_view name) {
  const auto found = std::ranges::find(map.axes, name, [](const auto& axis) { return axis.spec.name.text; });
  return found == map.axes.end() ? nullptr : &*found;
}

void apply_saved_case(const SavedCase& saved, const Pipeline& pipeline,
                      const std::vector<Override>& overrides, SweepRequest& request) {
  std::vector<SweepRequest::Map>& maps = request.maps;
  request.is_whole = false;
  const auto is_settled = [&](const SweepRequest::Map& map) {
    return std::ranges::all_of(map.axes, [&](const SweepRequest::Axis& axis) {
      return std::ranges::count(saved.values, axis.spec.name.text, &Override::name) > 0;
    });
  };
  // In a list of maps, an entry that sets every axis of one is a whole case, and may have come from any.
  if (maps.size() > 1 && std::ranges::any_of(maps, is_settled)) maps = {SweepRequest::Map()};
  for (const Override& value : saved.values) {
    if (std::ranges::count(overrides, value.name, &Override::name) > 0) continue;
    const SourceText text = SourceText::standalone("--cases-from " + value.name, value.text);
    const SweepSpec::Axis spec{{value.name, text.where}, {text}};
    const bool names_axis = std::ranges::any_of(
        maps, [&](SweepRequest::Map& map) { return axis_named(map, value.name) != nullptr; });
    if (names_axis ? maps.size() > 1 : !value.is_axis) {
      (names_axis ? request.selectors : request.fixed).push_back(spec);
      continue;
    }
    for (SweepRequest::Map& map : maps) {
      SweepRequest::Axis* axis = axis_named(map, value.name);
      (axis != nullptr ? *axis : map.axes.emplace_back()) =
          SweepRequest::Axis{spec, pipeline.path.parent_path()};
    }
  }
}

}  // namespace

void add_override(std::vector<Override>& overrides, Override added) {
  const auto earlier = std::ranges::find(overrides, added.name, &Override::name);
  if (earlier == overrides.end()) {
    overrides.push_back(std::move(added));
  } else if (earlier->is_axis == added.is_axis) {
    *earlier = std::move(added);
  } else {
    fail_input({}, fmt::format("'{}' is given to both -p and --sweep; leave one out", added.name));
  }
}

bool is_settable(const Pipeline& pipeline, std::string_view name) {
  return settables_of(pipeline).contains(name);
}

std::vector<std::string> settable_names(const Pipeline& pipeline) {
  std::vector<std::string> names;
  for (const auto& each : settables_of(pipeline)) names.push_back(each.first);
  return names;
}

bool SavedCase::shows(std::string_view name, std::string_view value) const {
  const std::string listed = replace_all(replace_all(id, "[", ","), "]", ",");
  return listed.find(fmt::format(",{}={},", name, value)) != std::string::npos;
}

bool is_case_of(const SavedCase& saved, const Pipeline& pipeline) {
  if (!saved.pipeline.empty() && saved.pipeline != pipeline.name) return false;
  const auto names = settables_of(pipeline);
  return std::ranges::all_of(saved.values, [&](const Override& value) { return names.contains(value.name); });
}

std::vector<const SavedCase*> saved_cases_of(const Pipeline& pipeline, std::span<const SavedCase> saved,
                                             const std::vector<Override>& overrides,
                                             std::string_view device) {
  std::vector<const SavedCase*> kept;
  for (const SavedCase& each : saved) {
    if (is_case_of(each, pipeline)) kept.push_back(&each);
  }
  const auto narrow = [&](const auto& matches) {
    if (std::ranges::any_of(kept, matches)) std::erase_if(kept, std::not_fn(matches));
  };
  if (!device.empty()) narrow([&](const SavedCase* each) { return each->device == device; });
  for (const Override& given : overrides) {
    narrow([&](const SavedCase* each) {
      const auto value = std::ranges::find(each->values, given.name, &Override::name);
      return value != each->values.end() &&
             (value->text == trim(given.text) || each->shows(given.name, trim(given.text)));
    });
  }
  return kept;
}

SweepRequest::SweepRequest(const Pipeline& pipeline, const std::vector<Override>& overrides,
                           const SavedCase* saved)
    : settables(settables_of(pipeline)) {
  for (const SweepSpec& spec : pipeline.sweep) {
    Map& map = maps.emplace_back(Map{{}, spec.where ? &*spec.where : nullptr});
    for (const SweepSpec::Axis& axis : spec.axes) map.axes.push_back({axis, pipeline.path.parent_path()});
  }
  if (maps.empty()) maps.emplace_back();
  if (saved != nullptr) apply_saved_case(*saved, pipeline, overrides, *this);

  for (const Override& given : overrides) {
    if (!settables.contains(given.name)) continue;
    const SweepSpec::Axis spec = axis_from(given);
    const bool names_axis =
        std::ranges::any_of(maps, [&](Map& map) { return axis_named(map, given.name) != nullptr; });
    is_whole = is_whole && !names_axis;
    if (!given.is_axis &&
        (!names_axis || (pipeline.sweep_is_union && (saved == nullptr || maps.size() > 1)))) {
      (names_axis ? selectors : fixed).push_back(spec);
      continue;
    }
    for (Map& map : maps) {
      Axis* axis = axis_named(map, given.name);
      (axis != nullptr ? *axis : map.axes.emplace_back()) = {spec, {}};
    }
  }
}

}  // namespace clpipe::core
