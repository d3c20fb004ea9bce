#include <fmt/core.h>

#include "base/text.hpp"
#include "pipeline/sections.hpp"
#include "pipeline/settable.hpp"

#include <algorithm>
#include <variant>

namespace clpipe::core {
namespace {

class SweepReader {
 public:
  explicit SweepReader(Reader& reader) : reader_(reader), settables_(settables_of(reader.pipeline)) {
    for (const ValueDecl& param : reader.pipeline.params) {
      if (param.broken) doubtful_.insert(param.name.text);
    }
  }

  SweepSpec read(const YamlNode& node) {
    SweepSpec spec;
    for (const YamlNode::Entry& entry : reader_.map(node, "a sweep")) {
      reader_.mistakes.attempt([&] {
        if (entry.key->text() == "where") {
          spec.where = reader_.inline_calls(
              parse_expression(reader_.scalar(*entry.value, "'where'", "one condition")));
        } else {
          spec.axes.push_back(read_axis(entry));
        }
      });
    }
    return spec;
  }

 private:
  SweepSpec::Axis read_axis(const YamlNode::Entry& entry) {
    const YamlNode& node = *entry.value;
    SweepSpec::Axis axis{reader_.name(*entry.key, "an axis"), {}, node.is_list()};
    const Settable kind = kind_of_axis(axis.name);
    if (node.is_list() && node.items.empty()) {
      fail_input(node.where(),
                 fmt::format("the axis '{}' has no values, so there would be no case", axis.name.text));
    }
    axis.values = reader_.each(node, [&](const YamlNode& item) {
      const YamlNode::Entry* text =
          kind == Settable::text_param && item.entries.size() == 1 ? item.find("text") : nullptr;
      const SourceText& value =
          reader_.scalar(text != nullptr ? *text->value : item, "each value of an axis",
                         kind == Settable::number ? "an expression" : "one word or text");
      parse_setting(!axis.is_list && spells_range(value) ? Settable::number : kind, value, reader_.folder,
                    reader_.pipeline.functions);
      return value;
    });
    return axis;
  }

  Settable kind_of_axis(const Name& name) const {
    const Pipeline& pipeline = reader_.pipeline;
    const auto found = settables_.find(name.text);
    if (doubtful_.contains(name.text)) throw Unresolved();
    if (found != settables_.end()) return found->second;
    if (pipeline.lost_declarations || reader_.mistakes.is_full()) throw Unresolved();
    std::vector<std::string> names = {"where"};
    for (const auto& each : settables_) names.push_back(each.first);
    const std::string hint = suggestion(name.text, names);
    std::vector<std::string> notes;
    if (hint.empty()) notes.emplace_back("declare it with a default value, under 'params' or 'constants'");
    fail_input(name.where,
               fmt::format("the axis '{}' is not a top-level param, constant, define or type{}",
                           abridged(name.text), hint),
               notes);
  }

  Reader& reader_;
  std::map<std::string, Settable, std::less<>> settables_;
  /// Params with a mistake, which may have been meant as text or as numbers.
  std::set<std::string> doubtful_;
};

}  // namespace

void read_sweep(Reader& reader, const YamlNode& node) {
  SweepReader maps(reader);
  Pipeline& pipeline = reader.pipeline;
  if (!node.is_list()) {
    pipeline.sweep.push_back(maps.read(node));
    return;
  }
  if (node.items.empty()) fail_input(node.where(), "this sweep has no maps, so there would be no case");
  for (const YamlNode* item : node.items) {
    reader.mistakes.attempt([&] { pipeline.sweep.push_back(maps.read(*item)); });
  }
  pipeline.sweep_is_union = !pipeline.sweep.empty();
}

void read_across(Reader& reader, const YamlNode& node) {
  const bool sweep_is_sound = !reader.mistakes.has_errors();
  const KeyedMap map(reader, node, section_of("across"));
  AcrossSpec across;
  map.with("axis", [&](const YamlNode& value) {
    across.axis = reader.name(value, "'axis'");
    std::vector<std::string> axes;
    for (const SweepSpec& spec : reader.pipeline.sweep) {
      for (const SweepSpec::Axis& axis : spec.axes) axes.push_back(axis.name.text);
    }
    if (std::ranges::count(axes, value.text()) > 0) return;
    if (!sweep_is_sound) throw Unresolved();
    fail_input(value.where(), fmt::format("'{}' is not an axis of the sweep{}", abridged(value.text()),
                                          suggestion(value.text(), axes)));
  });
  map.with("verify", [&](const YamlNode& value) {
    if (value.is_list() && value.items.empty())
      fail_input(value.where(), "'across' needs at least one check");
    across.checks = read_checks(reader, value);
  });
  for (const CheckSpec& check : across.checks) {
    if (std::holds_alternative<Expression>(check.test)) continue;
    reader.mistakes.error(check.where, "'across' takes only 'assert' checks",
                          {"they see the axis and the recorded values, as arrays"});
  }
  if (map.is_sound()) reader.pipeline.across = std::move(across);
}

}  // namespace clpipe::core
