#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "pipeline/sections.hpp"

namespace clpipe::core {
namespace {

/// Flattens nested lists, and notes whether they make a full grid.
void gather_values(Reader& reader, const YamlNode& node, size_t depth, DataSpec::List& list) {
  if (!node.is_list()) {
    list.ragged = list.ragged || depth != list.extents.size();
    reader.mistakes.attempt([&] { list.values.push_back(reader.expression(node, "a value in a list")); });
    return;
  }
  if (depth == list.extents.size() && list.values.empty()) list.extents.push_back(node.items.size());
  list.ragged = list.ragged || depth >= list.extents.size() || list.extents[depth] != node.items.size();
  for (const YamlNode* item : node.items) gather_values(reader, *item, depth + 1, list);
}

DataSpec::List read_values(Reader& reader, const YamlNode& node) {
  DataSpec::List list;
  list.values.reserve(node.items.size());
  const size_t before = reader.mistakes.failure_count();
  gather_values(reader, node, 0, list);
  if (reader.mistakes.failure_count() != before) throw Unresolved();
  if (list.ragged) list.extents.resize(1);
  return list;
}

DataSpec::Repeat read_repeat(Reader& reader, const YamlNode& node) {
  DataSpec::Repeat repeat{read_values(reader, node).values};
  if (repeat.values.empty()) fail_input(node.where(), "'repeat' needs at least one value");
  return repeat;
}

DataSpec::Fields read_fields(Reader& reader, const YamlNode& node) {
  DataSpec::Fields fields;
  if (reader.map(node, "'fields'").empty()) fail_input(node.where(), "'fields' needs at least one field");
  for (const YamlNode::Entry& entry : node.entries) {
    reader.mistakes.attempt([&] {
      fields.data.push_back(read_data(reader, *entry.value, "a field's data"));
      fields.names.push_back(reader.name(*entry.key, "a field"));
    });
  }
  return fields;
}

DataSpec::File read_data_file(Reader& reader, const KeyedMap& map) {
  DataSpec::File file;
  map.with("file", [&](const YamlNode& value) { file.path = reader.path(value, "'file'"); });
  file.format = map.choice<FileFormat>("format");
  map.get("offset", file.offset);
  map.get("count", file.count);
  map.get("skip", file.skip);
  map.get("update", file.update);
  map.get("array", file.array);
  return file;
}

DataSpec::Python::Argument read_python_argument(Reader& reader, std::string keyword, const YamlNode& node) {
  DataSpec::Python::Argument argument{std::move(keyword), Expression()};
  if (node.is_list()) {
    argument.value = reader.expressions(node, "a value in a list");
  } else if (node.is_map()) {
    const KeyedMap map(reader, node, section_of("text_argument"));
    map.with("text", [&](const YamlNode& value) { argument.value = reader.text(value, "'text'"); });
  } else {
    argument.value = reader.expression(node, "an argument");
  }
  return argument;
}

DataSpec::Python read_python(Reader& reader, const KeyedMap& map, const YamlNode& function) {
  DataSpec::Python python{reader.text(function, "'python'")};
  if (std::string text = function.text(); text.find_first_of(":$") == std::string::npos) {
    const size_t dot = text.rfind('.');
    fail_input(function.where(),
               fmt::format("'python' takes module:function, as in \"{}\"",
                           dot == std::string::npos ? "reference:" + text : text.replace(dot, 1, ":")));
  }
  python.folders = {reader.pipeline.path.parent_path()};
  if (reader.folder != python.folders[0]) python.folders.push_back(reader.folder);
  python.occurrence = reader.python_uses[function.text()]++;
  // The function may draw random numbers.
  reader.pipeline.mentioned.emplace("seed");
  map.with("args", [&](const YamlNode& args) {
    const auto add = [&](const std::string& keyword, const YamlNode& value) {
      reader.mistakes.attempt([&] { python.args.push_back(read_python_argument(reader, keyword, value)); });
    };
    if (!args.is_map()) {
      for (const YamlNode* item : reader.list(args, "'args'")) add("", *item);
      return;
    }
    for (const YamlNode::Entry& entry : reader.map(args, "'args'")) {
      if (entry.key->text().empty()) fail_input(entry.key->where(), "this keyword is empty");
      add(entry.key->text(), *entry.value);
    }
  });
  return python;
}

}  // namespace

DataSpec read_data(Reader& reader, const YamlNode& node, std::string_view what) {
  if (node.is_list()) return {read_values(reader, node), node.where()};
  if (!node.is_map()) return {std::move(reader.expressions(node, what)[0]), node.where()};
  const Section& section = reader.pick(node, "data", what);
  const KeyedMap map(reader, node, section);
  const std::string_view form = section.keys[0].name;
  DataSpec data{.where = node.where()};
  map.with(form, [&](const YamlNode& value) {
    if (form == "repeat") {
      data.form = read_repeat(reader, value);
    } else if (form == "fields") {
      data.form = read_fields(reader, value);
    } else if (form == "file") {
      data.form = read_data_file(reader, map);
    } else if (form == "python") {
      data.form = read_python(reader, map, value);
    } else {
      data.form = DataSpec::Bytes{reader.text(value, form == "hex" ? "'hex'" : "'text'"), form == "hex"};
    }
  });
  map.require_sound();
  return data;
}

}  // namespace clpipe::core
