#include "suite/saved_cases.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "yaml/document.hpp"

namespace clpipe::core {
namespace {

constexpr const char* form_of_saved_cases =
    "--cases-from takes the YAML or JSON that `clpipe tune --best` writes, or a list such as [{n: 8, tile: "
    "2}]";

std::string text_under(const YamlNode& map, std::string_view key) {
  const YamlNode::Entry* entry = map.find(key);
  return entry != nullptr && entry->value->is_scalar() ? entry->value->text() : "";
}

/// An entry is a map of values, or has one under `params`.
SavedCase read_saved_case(const YamlNode& node) {
  if (!node.is_map())
    fail_input(node.where(), "a case must be a map of names to values", {form_of_saved_cases});
  const YamlNode::Entry* params = node.find("params");
  const bool is_bare = params == nullptr || !params->value->is_map();
  SavedCase saved;
  if (!is_bare) saved = {text_under(node, "pipeline"), text_under(node, "device"), text_under(node, "id")};
  const std::string& id = saved.id;
  for (const auto& [key, value] : (is_bare ? node : *params->value).entries) {
    const std::string& name = key->text();
    if (!value->is_scalar())
      fail_input(key->where(), fmt::format("'{}' must have one value", name), {form_of_saved_cases});
    const bool is_in_id = id.empty() || id.find("[" + name + "=") != std::string::npos ||
                          id.find("," + name + "=") != std::string::npos;
    saved.values.push_back({name, value->text(), is_in_id});
  }
  return saved;
}

}  // namespace

SavedCases read_saved_cases(const std::string& path) {
  if (path.ends_with(".h") || path.ends_with(".hpp"))
    fail_input({}, fmt::format("'{}' is a header, which holds no cases", path), {form_of_saved_cases});
  const auto never = [](std::string_view /*key*/) { return false; };
  Diagnostics mistakes;
  const auto file = parse_yaml(read_file(path, largest_yaml_file), path, {never, never, never}, mistakes);
  for (const Diagnostic& mistake : mistakes.sorted()) {
    if (mistake.severity == Severity::error) throw Error(Fault::input, mistake);
  }
  SavedCases saved{path};
  for (const YamlDocument& document : file->documents) {
    if (document.root == nullptr) continue;
    const YamlNode::Entry* cases = document.root->find("cases");
    const YamlNode& list = cases != nullptr && cases->value->is_list() ? *cases->value : *document.root;
    for (const YamlNode* item : list.is_list() ? list.items : std::vector{&list}) {
      SavedCase each = read_saved_case(*item);
      // A result also lists the cases of `across`, whose members are there already.
      const bool is_group = std::ranges::any_of(
          each.values, [&](const Override& value) { return each.shows(value.name, "*"); });
      if (!is_group || cases == nullptr) saved.cases.push_back(std::move(each));
    }
  }
  if (saved.cases.empty()) fail_input({}, fmt::format("'{}' holds no cases", path), {form_of_saved_cases});
  return saved;
}

void require_pipelines_for(const SavedCases& saved, const Documents& loaded) {
  const std::vector<Document>& all = loaded.documents;
  if (all.empty() || std::ranges::any_of(all, &Document::broken)) return;
  const auto is_named_by = [](const SavedCase& each, const Document& document) {
    return each.pipeline.empty() || each.pipeline == document.pipeline->name;
  };
  bool is_any_used = saved.cases.empty();
  for (const SavedCase& each : saved.cases) {
    // A file may hold the winners of more pipelines than are being run.
    const auto named =
        std::ranges::find_if(all, [&](const Document& document) { return is_named_by(each, document); });
    if (named == all.end()) continue;
    is_any_used = true;
    if (std::ranges::any_of(all,
                            [&](const Document& document) { return is_case_of(each, *document.pipeline); }))
      continue;
    const Pipeline& pipeline = *named->pipeline;
    const auto unknown = std::ranges::find_if(
        each.values, [&](const Override& value) { return !is_settable(pipeline, value.name); });
    fail_input(
        {}, fmt::format("'{}' sets '{}', which the pipeline '{}' does not declare{}", saved.path,
                        unknown->name, pipeline.name, suggestion(unknown->name, settable_names(pipeline))));
  }
  if (is_any_used) return;
  fail_input({}, fmt::format("'{}' has cases of the pipeline '{}', and none of '{}'", saved.path,
                             saved.cases[0].pipeline, all[0].pipeline->name));
}

}  // namespace clpipe::core
