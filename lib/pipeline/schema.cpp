#include <nlohmann/json.hpp>

#include "pipeline/keys.hpp"
#include "pipeline/load.hpp"

namespace clpipe::core {
namespace {

using Schema = nlohmann::ordered_json;

Schema schema_of(std::string_view takes);

Schema schema_of_alternative(std::string_view takes) {
  if (takes.front() == '[')
    return {{"type", "array"}, {"items", schema_of(takes.substr(1, takes.size() - 2))}};
  if (takes.front() == '{') {
    return {{"type", "object"}, {"additionalProperties", schema_of(takes.substr(1, takes.size() - 2))}};
  }
  // Other YAML readers turn some unquoted text into numbers and booleans.
  if (takes == "text" || takes == "expression" || takes == "word") {
    return {{"type", {"string", "number", "boolean"}}};
  }
  if (takes == "flag") return {{"enum", {true, false, "true", "false"}}};
  if (takes == "null") return {{"type", "null"}};
  return {{"$ref", "#/definitions/" + std::string(takes)}};
}

Schema schema_of(std::string_view takes) {
  if (takes.front() == '=') return {{"enum", Key{.takes = takes}.choices()}};
  Schema alternatives = Schema::array();
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at <= takes.size(); ++at) {
    const char c = at < takes.size() ? takes[at] : '|';
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    if (c != '|' || depth > 0) continue;
    alternatives.push_back(schema_of_alternative(takes.substr(start, at - start)));
    start = at + 1;
  }
  return alternatives.size() == 1 ? alternatives[0] : Schema{{"anyOf", alternatives}};
}

Schema schema_of_section(const Section& section) {
  Schema schema = {{"type", "object"}, {"additionalProperties", false}};
  for (const Key& key : section.keys) {
    Schema value = schema_of(key.takes);
    // In draft 7, whatever stands beside a reference is ignored.
    if (value.contains("$ref")) value = {{"allOf", Schema::array({value})}};
    value["description"] = key.description;
    schema["properties"][std::string(key.name)] = value;
    if (key.required) schema["required"].push_back(key.name);
  }
  return schema;
}

}  // namespace

std::string pipeline_schema() {
  Schema schema = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "clpipe pipeline"}};
  schema.update(schema_of_section(section_of("pipeline")));
  schema["patternProperties"]["^x-"] = {{"description", "Ignored: a place for YAML anchors."}};
  for (const Section& section : all_sections()) {
    if (section.id == "pipeline" || section.id == "included") continue;
    schema["definitions"][std::string(section.id)] = schema_of_section(section);
  }
  for (const ValueForm& form : all_forms())
    schema["definitions"][std::string(form.id)] = schema_of(form.takes);
  return schema.dump(2) + "\n";
}

}  // namespace clpipe::core
