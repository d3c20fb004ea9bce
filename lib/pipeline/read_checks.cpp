#include <fmt/core.h>

#include "pipeline/sections.hpp"

namespace clpipe::core {
namespace {

void read_tolerance(Reader& reader, const YamlNode& node, CheckSpec::Equals& equals) {
  if (node.is_scalar() || (node.is_map() && node.entries.empty())) {
    fail_input(
        node.where(), "a tolerance says what kind it is: abs, rel, ulp or norm",
        {fmt::format(
            "write it as tolerance: {{abs: {0}}}, or for a fraction of the expected value {{rel: {0}}}",
            node.is_scalar() ? abridged(node.text()) : "1e-6")});
  }
  const KeyedMap map(reader, node, section_of("tolerance"));
  for (const char* other : {"abs", "rel", "ulp"}) {
    if (!map.has(other)) continue;
    map.exclude("norm", other, "'norm' judges the buffer as a whole; to ask for both, write two checks");
    break;
  }
  map.get("abs", equals.abs);
  map.get("rel", equals.rel);
  map.get("ulp", equals.ulp);
  map.get("norm", equals.norm);
}

CheckSpec::Equals read_comparison(Reader& reader, const KeyedMap& map) {
  CheckSpec::Equals equals;
  map.get("buffer", equals.buffer);
  map.with("equals", [&](const YamlNode& value) { equals.expected = read_data(reader, value, "'equals'"); });
  map.with("tolerance", [&](const YamlNode& value) { read_tolerance(reader, value, equals); });
  map.exclude("order", "tolerance",
              "elements that may be anywhere have no partner to be near; compare sorted(...) of both sides");
  equals.nan_equal = map.choice<size_t>("nan").has_value();
  return equals;
}

CheckSpec read_check(Reader& reader, const YamlNode& node) {
  if (node.is_scalar() && node.text().find(':') == std::string::npos) {
    const size_t start = node.where().offset - (node.is_plain ? 0 : 1);
    fail_input(node.where(), "a check starts with 'assert' or 'buffer'",
               {corrected_line(*node.where().file, {{start, start, "assert: "}})});
  }
  reader.map(node, "a check");
  if (const YamlNode::Entry* assertion = node.find("assert");
      assertion != nullptr && node.find("buffer") != nullptr) {
    fail_input(assertion->key->where(),
               "'assert' and 'buffer' are two checks, so each needs a list item of its own");
  }
  const Section& section = reader.pick(node, "check", "a check");
  const KeyedMap map(reader, node, section);
  CheckSpec check{.test = Expression{}, .where = node.entries[0].key->where()};
  if (section.id == "comparison") {
    check.test = read_comparison(reader, map);
  } else if (section.id == "output") {
    map.with("output",
             [&](const YamlNode& value) { check.test = CheckSpec::Output{reader.text(value, "'output'")}; });
  } else {
    map.get("assert", check.test.emplace<Expression>());
  }
  check.in_any_order = section.find("order") != nullptr && map.choice<size_t>("order");
  map.get("name", check.name);
  map.get("when", check.when);
  map.require_sound();
  return check;
}

}  // namespace

std::vector<CheckSpec> read_checks(Reader& reader, const YamlNode& node) {
  std::vector<CheckSpec> checks;
  for (const YamlNode* item : reader.list(node, "'verify'")) {
    reader.mistakes.attempt([&] { checks.push_back(read_check(reader, *item)); });
  }
  return checks;
}

}  // namespace clpipe::core
