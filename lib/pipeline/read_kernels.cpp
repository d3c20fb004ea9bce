#include <fmt/core.h>

#include <utility>
#include "base/text.hpp"
#include "pipeline/sections.hpp"

namespace clpipe::core {
namespace {

SamplerMode read_sampler(Reader& reader, const YamlNode& node) {
  const KeyedMap map(reader, node, section_of("sampler_mode"));
  SamplerMode mode;
  mode.normalized = map.choice<bool>("coords").value_or(mode.normalized);
  mode.address = map.choice<SamplerMode::Address>("address").value_or(mode.address);
  mode.linear = map.choice<bool>("filter").value_or(mode.linear);
  const bool repeats =
      mode.address == SamplerMode::Address::repeat || mode.address == SamplerMode::Address::mirrored_repeat;
  if (repeats && !mode.normalized && map.is_sound()) {
    const YamlNode& address = *node.find("address")->value;
    fail_input(address.where(), fmt::format("'address: {}' needs 'coords: normalized'", address.text()),
               {"OpenCL repeats an image only for coordinates that run from 0 to 1"});
  }
  return mode;
}

bool spells_null(const YamlNode& node) {
  const std::string& text = node.text();
  return node.is_scalar() &&
         (text == "null" || (node.is_plain && (text == "~" || text == "NULL" || text == "Null")));
}

ArgumentSpec read_argument(Reader& reader, const YamlNode& node) {
  ArgumentSpec argument{.where = node.where()};
  if (spells_null(node)) {
    argument.value = ArgumentSpec::Null{};
  } else if (node.is_list()) {
    argument.value = reader.expressions(node, "a vector's lane");
  } else if (!node.is_map()) {
    argument.value = reader.expression(node, "an argument");
  } else if (node.find("fields") != nullptr) {
    argument.value = read_data(reader, node, "an argument");
  } else {
    const Section& section = reader.pick(node, "argument", "an argument in { }");
    const KeyedMap map(reader, node, section);
    map.with(section.id, [&](const YamlNode& value) {
      const std::string what = fmt::format("'{}'", section.id);
      if (section.id == "sampler") {
        argument.value = read_sampler(reader, value);
      } else if (section.id == "reinterpret") {
        argument.value = ArgumentSpec::Reinterpret{reader.expression(value, what)};
      } else {
        argument.value = ArgumentSpec::Local{reader.expression(value, what), section.id == "local_bytes"};
      }
    });
  }
  return argument;
}

std::vector<ArgumentSpec> read_named_arguments(Reader& reader, const YamlNode& node, std::string_view what) {
  std::vector<ArgumentSpec> arguments;
  for (const YamlNode::Entry& entry : reader.map(node, what)) {
    reader.mistakes.attempt([&] {
      ArgumentSpec argument = read_argument(reader, *entry.value);
      argument.name = reader.name(*entry.key, "a parameter");
      arguments.push_back(std::move(argument));
    });
  }
  return arguments;
}

void read_arguments(Reader& reader, const YamlNode& node, LaunchSpec& launch) {
  launch.args_where = node.where();
  if (node.is_scalar()) {
    const Location& where = node.where();
    std::vector<std::string> notes;
    if (node.is_plain) {
      notes.push_back(corrected_line(*where.file,
                                     {{where.offset, where.offset + where.length, "[" + node.text() + "]"}}));
    }
    fail_input(where, "'args' must be a list in order, or a map by parameter name", notes);
  }
  if (node.is_list()) {
    launch.args_in_order = true;
    launch.args = reader.each(node, [&](const YamlNode& item) { return read_argument(reader, item); });
    return;
  }
  launch.args = read_named_arguments(reader, node, "'args'");
}

void read_access(Reader& reader, const YamlNode& node, KernelDecl& kernel) {
  for (const YamlNode::Entry& entry : reader.map(node, "'access'")) {
    reader.mistakes.attempt([&] {
      const auto access =
          static_cast<Access>(reader.choice(*entry.value, *section_of("kernel").find("access")));
      kernel.access.push_back({reader.name(*entry.key, "a parameter"), access});
    });
  }
}

}  // namespace

LaunchSpec read_launch(Reader& reader, const KeyedMap& map) {
  LaunchSpec launch;
  map.exclude("global", "groups", "'groups' times 'local' gives the global size");
  map.get("global", launch.global, 3);
  map.get("groups", launch.groups, 3);
  map.get("local", launch.local, 3);
  map.get("offset", launch.offset, 3);
  map.get("flops", launch.flops);
  map.get("bytes", launch.bytes);
  map.with("args", [&](const YamlNode& value) { read_arguments(reader, value, launch); });
  map.get("shared_bytes", launch.shared_bytes);
  map.with("symbols",
           [&](const YamlNode& value) { launch.symbols = read_named_arguments(reader, value, "'symbols'"); });
  return launch;
}

void read_kernel(Reader& reader, const YamlNode& node, KernelDecl& kernel) {
  if (node.is_scalar() && (node.text().ends_with(".cl") || node.text().ends_with(".cu"))) {
    fail_input(node.where(), fmt::format("a kernel is a map; write {{file: {}}}", abridged(node.text())));
  }
  const KeyedMap map(reader, node, section_of("kernel"));
  const auto paths = [&](const YamlNode& value, std::string_view what) {
    return reader.each(value, [&](const YamlNode& item) { return reader.path(item, what); });
  };
  kernel.folder = reader.folder;
  map.exclude("file", "source", "to share helper functions, #include their file from the source");
  if (!map.has("file") && !map.has("source") && map.is_complete()) {
    reader.mistakes.error(kernel.name.where,
                          fmt::format("kernel '{}' needs 'file' or 'source'", abridged(kernel.name.text)));
  }
  map.with("file", [&](const YamlNode& value) {
    kernel.files = paths(value, "'file'");
    if (kernel.files.empty()) fail_input(value.where(), "'file' needs at least one path");
  });
  map.with("source", [&](const YamlNode& value) {
    const std::string& text = reader.scalar(value, "'source'", "text").text;
    if ((text.ends_with(".cl") || text.ends_with(".cu") || text.ends_with(".spv")) &&
        text.find_first_of("\n(#") == std::string::npos) {
      fail_input(value.where(),
                 fmt::format("'source' takes OpenCL C text; for a path, write 'file: {}'", abridged(text)));
    }
    kernel.source = value.source;
  });
  kernel.language = map.choice<SourceLanguage>("language");
  map.get("entry", kernel.entry);
  map.get("options", kernel.options);
  map.with("include_dirs",
           [&](const YamlNode& value) { kernel.include_dirs = paths(value, "'include_dirs'"); });
  map.with("access", [&](const YamlNode& value) { read_access(reader, value, kernel); });
  kernel.allows_overlap = map.choice<bool>("overlap").value_or(false);
  kernel.substitutions = read_substitutions(reader, node);
  reader.member_indices.clear();
  kernel.launch = read_launch(reader, map);
  kernel.member_indices = std::exchange(reader.member_indices, {});
}

}  // namespace clpipe::core
