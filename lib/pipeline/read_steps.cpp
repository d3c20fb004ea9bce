#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/text.hpp"
#include "pipeline/sections.hpp"

namespace clpipe::core {
namespace {

constexpr size_t most_streams = 64;

using Action = decltype(StepSpec::action);

/// Stands for a value with a mistake where the step around it is worth keeping.
Expression stand_in(const Location& where) {
  return {.value = Number::of_long(1), .where = where, .spelling = "1"};
}

/// Whether a step that is left out may have set a variable.
bool may_set_variables(const YamlNode& node) {
  if (node.is_invalid()) return true;
  const auto sets = [](const YamlNode::Entry& entry) {
    const std::string& key = entry.key->text();
    return key == "set" || (!is_any_key(key) && !nearest(key, {"set"}).empty()) ||
           (!entry.value->is_invalid() && may_set_variables(*entry.value));
  };
  return std::any_of(node.entries.begin(), node.entries.end(), sets) ||
         std::any_of(node.items.begin(), node.items.end(),
                     [](const YamlNode* item) { return item->is_map() && may_set_variables(*item); });
}

StepSpec read_step(Reader& reader, const YamlNode& node);

std::vector<StepSpec> read_steps(Reader& reader, const YamlNode& node, std::string_view what) {
  std::vector<StepSpec> steps;
  const auto attempt = [&](const YamlNode& part, const auto& action) {
    if (!reader.mistakes.attempt(action) && may_set_variables(part)) reader.pipeline.lost_declarations = true;
  };
  attempt(node, [&] {
    for (const YamlNode* item : reader.list(node, what)) {
      attempt(*item, [&] { steps.push_back(read_step(reader, *item)); });
    }
  });
  return steps;
}

StreamsSpec read_streams(Reader& reader, const YamlNode& node) {
  StreamsSpec spec;
  if (!node.is_map() && may_set_variables(node)) reader.pipeline.lost_declarations = true;
  for (const YamlNode::Entry& entry : reader.map(node, "'streams'")) {
    const Name name = reader.name(*entry.key, "a stream");
    if (reader.stream_names.insert(name.text).second && reader.stream_names.size() == most_streams + 1) {
      reader.mistakes.error(name.where,
                            fmt::format("the pipeline is past the limit of {} streams", most_streams),
                            {"a name that comes again in a later step is the same stream"});
    }
    std::vector<StepSpec> steps = read_steps(reader, *entry.value, "a stream");
    if (spec.streams.size() < most_streams) spec.streams.push_back({name, std::move(steps)});
  }
  return spec;
}

SwapSpec read_swap(Reader& reader, const YamlNode& node) {
  if (!node.is_invalid() && node.items.size() < 2) {
    fail_input(node.where(), "'swap' takes a list of two or more names, as in [a, b]");
  }
  std::set<std::string> seen;
  return {reader.each(node, [&](const YamlNode& item) {
    const Name name = reader.name(item, "what 'swap' exchanges");
    if (!seen.insert(name.text).second) {
      fail_input(name.where, fmt::format("'{}' is named twice in this swap", abridged(name.text)));
    }
    if (name.text.find_first_of("[(") != std::string::npos) return reader.expression(item.source);
    return Expression{.form = Expression::Form::name, .text = name.text, .where = name.where};
  })};
}

/// A variable whose value has a mistake is still assigned, so that its uses cause no further message.
std::vector<Assignment> read_assignments(Reader& reader, const YamlNode& node, bool are_variables) {
  std::vector<Assignment> assignments;
  if (are_variables && (!node.is_map() || node.is_partial)) reader.pipeline.lost_declarations = true;
  for (const YamlNode::Entry& entry : reader.map(node, are_variables ? "'set'" : "'record'")) {
    Assignment assignment{reader.name(*entry.key, "a name"), stand_in(entry.value->where())};
    reader.mistakes.attempt([&] { assignment.value = reader.expression(*entry.value, "a value"); });
    if (!are_variables || reader.mistakes.attempt([&] { reader.new_name(*entry.key, "a variable"); })) {
      assignments.push_back(std::move(assignment));
    } else {
      reader.pipeline.lost_declarations = true;
    }
  }
  return assignments;
}

/// What `save` takes: a region, or a map of the arrays of an archive.
void read_saved(Reader& reader, const YamlNode& node, SaveSpec& save) {
  if (!node.is_map()) {
    save.region = reader.expression(node, "'save'");
    return;
  }
  if (reader.map(node, "'save'").empty()) fail_input(node.where(), "an archive needs at least one array");
  for (const YamlNode::Entry& entry : node.entries) {
    const Name name = reader.name(*entry.key, "a name");
    if (name.text.empty() || printable_line(name.text) != name.text)
      reader.mistakes.error(name.where, "this cannot name an array");
    reader.mistakes.attempt(
        [&] { save.arrays.push_back({name, reader.expression(*entry.value, "an array")}); });
  }
}

/// One side of a `copy`.
Expression read_copied(Reader& reader, const YamlNode& node, std::string_view what, CopySpec& copy) {
  if (!node.is_map()) return reader.expression(node, what);
  Expression region;
  KeyedMap(reader, node, section_of("reinterpret")).get("reinterpret", region);
  copy.as_bytes = true;
  return region;
}

std::vector<Assignment> read_columns(Reader& reader, const YamlNode& node) {
  if (reader.map(node, "'append'").empty()) fail_input(node.where(), "a row needs at least one value");
  for (const YamlNode::Entry& entry : node.entries) {
    const std::string& name = entry.key->text();
    if (name.empty() || printable_line(name) != name || name.find_first_of("\"#\t") != std::string::npos)
      reader.mistakes.error(entry.key->where(), "this cannot name a column");
  }
  return read_assignments(reader, node, false);
}

/// Finds out whether the loop's variable is among the names that its body has used to pick members. If it is,
/// the loop's own values must be known as well.
void note_member_indices(Reader& reader, LoopSpec& loop, std::set<std::string> from_before) {
  std::set<std::string>& indices = reader.member_indices;
  loop.picks_members = loop.variable && indices.erase(loop.variable->text) > 0;
  indices.merge(from_before);
  if (!loop.picks_members) return;
  const auto* list = std::get_if<std::vector<Expression>>(&loop.values);
  for (const Expression& value : list != nullptr
                                     ? std::span(*list)
                                     : std::span<const Expression>(&std::get<Expression>(loop.values), 1))
    for_each_name(value, [&](const Expression& name) { indices.insert(name.text); });
}

LoopSpec read_loop(Reader& reader, const KeyedMap& map) {
  const Location& where = map.key("loop")->where();
  LoopSpec loop{stand_in(where)};
  map.with("loop", [&](const YamlNode& value) {
    if (value.is_list()) {
      loop.values = reader.expressions(value, "a loop's value");
    } else {
      reader.scalar(value, "'loop'", "a count, a range(...) or a list");
      loop.values = std::move(reader.expressions(value, "'loop'")[0]);
    }
  });
  map.with("as", [&](const YamlNode& value) { loop.variable = reader.new_name(value, "a loop variable"); });
  if (!loop.variable && (map.has("as") || !map.is_complete())) reader.pipeline.lost_declarations = true;
  std::set<std::string> indices_before = std::exchange(reader.member_indices, {});
  map.get("while", loop.while_true);
  map.get("until", loop.until);
  if (!map.has("steps") && !map.has("streams") && map.is_complete()) {
    reader.mistakes.error(where, "a loop needs 'steps' or 'streams'",
                          {"put it under 'loop', at the same indentation"});
  }
  loop.steps = read_body(reader, map);
  note_member_indices(reader, loop, std::move(indices_before));
  if (map.has("as") && !loop.variable) throw Unresolved();
  return loop;
}

/// The steps that are of use only if all of their keys are right.
Action read_simple_action(Reader& reader, const KeyedMap& map, std::string_view id) {
  Action action;
  if (id == "run") {
    auto& run = action.emplace<RunSpec>(RunSpec{{}, read_launch(reader, map)});
    map.with(id, [&](const YamlNode& value) { run.kernel = reader.name(value, "'run'"); });
    for (const KernelDecl& kernel : reader.pipeline.kernels) {
      if (!kernel.member_indices.empty() && kernel.name.text == run.kernel.text)
        reader.member_indices.insert(kernel.member_indices.begin(), kernel.member_indices.end());
    }
  } else if (id == "swap") {
    map.with(id, [&](const YamlNode& value) { action = read_swap(reader, value); });
  } else if (id == "copy") {
    auto& copy = action.emplace<CopySpec>();
    map.with(id, [&](const YamlNode& value) { copy.from = read_copied(reader, value, "'copy'", copy); });
    map.with("to", [&](const YamlNode& value) { copy.to = read_copied(reader, value, "'to'", copy); });
  } else if (id == "fill") {
    auto& fill = action.emplace<FillSpec>();
    map.get(id, fill.region);
    map.with("with", [&](const YamlNode& value) { fill.data = read_data(reader, value, "'with'"); });
  } else if (id == "save") {
    auto& save = action.emplace<SaveSpec>();
    map.with(id, [&](const YamlNode& value) { read_saved(reader, value, save); });
    map.with("to", [&](const YamlNode& value) { save.path = reader.path(value, "'to'"); });
    save.format = map.choice<FileFormat>("format");
  } else if (id == "append") {
    auto& append = action.emplace<AppendSpec>();
    map.with(id, [&](const YamlNode& value) { append.columns = read_columns(reader, value); });
    map.with("to", [&](const YamlNode& value) { append.path = reader.path(value, "'to'"); });
  } else if (id == "print") {
    map.with(id, [&](const YamlNode& value) { action = PrintSpec{reader.text(value, "'print'")}; });
  } else {
    throw std::logic_error("a step in the table of keys has no reader");
  }
  map.require_sound();
  return action;
}

Action read_action(Reader& reader, const YamlNode& node, const KeyedMap& map, const Section& section) {
  const YamlNode& value = *node.find(section.keys[0].name)->value;
  if (section.id == "loop") return read_loop(reader, map);
  if (section.id == "group") return GroupSpec{read_body(reader, map)};
  if (section.id == "streams") return read_streams(reader, value);
  if (section.id == "verify") return VerifySpec{read_checks(reader, value)};
  if (section.id == "set") return SetSpec{read_assignments(reader, value, true)};
  if (section.id == "record") return RecordSpec{read_assignments(reader, value, false)};
  return read_simple_action(reader, map, section.id);
}

const Section& section_of_step(Reader& reader, const YamlNode& node) {
  if (node.is_scalar() && is_identifier(node.text())) {
    fail_input(node.where(), fmt::format("a step says what to do, as in 'run: {}'", abridged(node.text())));
  }
  reader.map(node, "a step");
  for (const char* key : {"assert", "buffer", "output"}) {
    const YamlNode::Entry* entry = node.find(key);
    if (entry == nullptr || entry != node.entries.data()) continue;
    fail_input(entry->key->where(), "a check among the steps goes under 'verify'",
               {fmt::format("write it as:\n- verify:\n    - {}: ...", key)});
  }
  if (const YamlNode::Entry* entry = node.find("while"); entry != nullptr && node.find("loop") == nullptr) {
    fail_input(entry->key->where(), "'while' needs 'loop', with the most passes that there may be",
               {"write 'loop: 1000' above it"});
  }
  // Without this, a loop whose key is misspelled would pass for a group.
  for (const YamlNode::Entry& entry : node.entries) {
    const std::string& key = entry.key->text();
    const bool is_synonym = (key == "repeat" || key == "for") &&
                            (node.find("steps") != nullptr || node.find("streams") != nullptr);
    const bool is_slip = !is_any_key(key) && !nearest(key, {"loop"}).empty();
    if (node.find("loop") != nullptr || !(is_synonym || is_slip)) continue;
    fail_input(entry.key->where(), fmt::format("unknown key '{}' in a step; did you mean 'loop'?", key));
  }
  const Section& section = reader.pick(node, "step", "a step");
  for (const Section* other : sections_in("step")) {
    const YamlNode::Entry* second = node.find(other->keys[0].name);
    if (second == nullptr || section.find(other->keys[0].name) != nullptr) continue;
    const YamlNode::Entry* first = node.find(section.keys[0].name);
    if (second < first) std::swap(first, second);
    fail_input(second->key->where(),
               fmt::format("a step does one thing, but this one has '{}' and '{}'", first->key->text(),
                           second->key->text()),
               {first->key->text() == "loop" ? "what a loop repeats goes under its 'steps'"
                                             : "start each step with a '- ' of its own"});
  }
  return section;
}

StepSpec read_step(Reader& reader, const YamlNode& node) {
  const Section& section = section_of_step(reader, node);
  const KeyedMap map(reader, node, section);
  StepSpec step{.where = node.entries[0].key->where()};
  map.get("when", step.when);
  map.with("name", [&](const YamlNode& value) { step.name = reader.plain_text(value, "'name'").text; });
  map.get("timed", step.timed);
  step.action = read_action(reader, node, map, section);
  // What an unknown key, such as a misspelled `as`, would have declared is unknown too.
  if (!map.is_complete() && section.id == "group") reader.pipeline.lost_declarations = true;
  return step;
}

}  // namespace

std::vector<StepSpec> read_body(Reader& reader, const KeyedMap& map) {
  std::vector<StepSpec> steps;
  map.exclude("steps", "streams", "make the streams one of the steps, as '- streams:'");
  map.with("steps", [&](const YamlNode& value) { steps = read_steps(reader, value, "'steps'"); });
  map.with("streams", [&](const YamlNode& value) {
    steps.push_back({.action = read_streams(reader, value), .where = map.key("streams")->where()});
  });
  return steps;
}

}  // namespace clpipe::core
