#include "pipeline/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "pipeline/sections.hpp"

namespace clpipe::core {
namespace {

bool is_list_of_maps(const YamlNode& node) { return std::ranges::any_of(node.items, &YamlNode::is_map); }

/// Whether steps or checks lie within `depth` levels. A param or a kernel that is named `steps` is neither.
bool holds_body(const YamlNode& node, int depth) {
  return depth > 0 && std::ranges::any_of(node.entries, [&](const YamlNode::Entry& entry) {
           const std::string& key = entry.key->text();
           const auto is_stream = [](const YamlNode::Entry& stream) {
             return is_list_of_maps(*stream.value);
           };
           return ((key == "steps" || key == "verify") && is_list_of_maps(*entry.value)) ||
                  (key == "streams" && entry.value->find("args") == nullptr &&
                   std::ranges::any_of(entry.value->entries, is_stream)) ||
                  holds_body(*entry.value, depth - 1);
         });
}

/// Whether a top-level key that the format does not have may have been meant to declare names.
bool may_declare(const YamlNode::Entry& entry) {
  const std::string& key = entry.key->text();
  if (section_of("pipeline").find(key) != nullptr || key.starts_with("x-")) return false;
  std::vector<std::string> declaring = section_of("included").names();
  declaring.insert(declaring.end(), {"steps", "streams"});
  return entry.value->is_map() || entry.value->is_invalid() || !nearest(key, declaring).empty();
}

/// Whether `memory` or `kernels` holds maps with clpipe's own keys, which other tools' YAML does not.
bool declares_like_a_pipeline(const YamlNode& root) {
  const auto has_entry_with = [&](std::string_view section, std::initializer_list<std::string_view> keys) {
    const YamlNode::Entry* found = root.find(section);
    return found != nullptr && std::ranges::any_of(found->value->entries, [&](const YamlNode::Entry& entry) {
             return std::ranges::any_of(keys, [&](std::string_view key) { return entry.value->find(key); });
           });
  };
  return has_entry_with("memory", {"shape", "init"}) || has_entry_with("kernels", {"file", "source"});
}

/// Whether a run of the file's folder must take the document. One whose steps or checks are misspelled or
/// indented counts too, or the run would pass over it unseen.
bool looks_runnable(const YamlDocument& document) {
  if (document.root == nullptr) return false;
  const YamlNode& root = *document.root;
  static const std::vector<std::string> keys = {"steps", "streams", "verify"};
  const bool declares =
      root.find("memory") != nullptr || root.find("kernels") != nullptr || root.find("include") != nullptr;
  const bool is_ours = declares_like_a_pipeline(root);
  return root.is_invalid() ||
         std::any_of(root.entries.begin(), root.entries.end(), [&](const YamlNode::Entry& entry) {
           const std::string& key = entry.key->text();
           return std::find(keys.begin(), keys.end(), key) != keys.end() ||
                  (declares && !nearest(key, keys).empty()) ||
                  (is_ours && section_of("included").find(key) == nullptr && !key.starts_with("x-")) ||
                  (section_of("pipeline").find(key) != nullptr && holds_body(*entry.value, 3));
         });
}

/// Nothing else in a file of another version can be judged.
void check_version(const Reader& reader, const YamlNode& root) {
  const YamlNode::Entry* entry = root.find("version");
  if (entry == nullptr) return;
  const SourceText& version = reader.scalar(*entry->value, "'version'", "a number");
  if (version.text == "1" || version.text == "1.0") return;
  const bool is_later =
      version.text.find_first_not_of("0123456789.") == std::string::npos && version.text > "1";
  fail_input(
      version.where,
      is_later ? fmt::format("this file has version {} of the format, and this clpipe reads version 1",
                             abridged(version.text))
               : fmt::format("'version' must be 1, not '{}'", abridged(version.text)),
      {is_later ? "install a newer clpipe" : "it is the version of the file format, and may be left out"});
}

XfailSpec read_conditional_xfail(Reader& reader, const YamlNode& node) {
  const KeyedMap map(reader, node, section_of("xfail"));
  XfailSpec xfail;
  map.get("when", xfail.when);
  if (xfail.when) xfail.reason = {xfail.when->spelling, xfail.when->where};
  map.with("reason", [&](const YamlNode& value) { xfail.reason = reader.plain_text(value, "'reason'"); });
  map.require_sound();
  if (trim(xfail.reason.text).empty()) fail_input(node.where(), "an 'xfail' needs 'when' or a 'reason'");
  return xfail;
}

XfailSpec read_xfail(Reader& reader, const YamlNode& node) {
  if (node.is_map()) return read_conditional_xfail(reader, node);
  const SourceText& reason = reader.plain_text(node, "'xfail'");
  const std::string word = lower_case(trim(reason.text));
  if (word.empty() || word == "false" || word == "no" || word == "null" || word == "~") {
    fail_input(node.where(),
               "'xfail' takes the reason why the checks fail; if they should pass, leave it out");
  }
  return {.reason = reason, .is_bare = true};
}

void read_settings(Reader& reader, const KeyedMap& map) {
  Pipeline& pipeline = reader.pipeline;
  map.with("name", [&](const YamlNode& value) {
    const std::string_view name = trim(reader.plain_text(value, "'name'").text);
    if (name.empty()) fail_input(value.where(), "this name is empty; leave it out to use the file's name");
    pipeline.name = name;
  });
  map.with("description", [&](const YamlNode& value) { reader.scalar(value, "'description'", "text"); });
  map.with("requires", [&](const YamlNode& value) {
    pipeline.requirements = reader.expressions(value, "a requirement");
  });
  map.with("xfail", [&](const YamlNode& value) { pipeline.xfail = read_xfail(reader, value); });
  map.get("seed", pipeline.seed);
  map.get("timeout", pipeline.timeout);
  pipeline.backend = map.choice<Backend>("backend");
}

void read_document(Reader& reader, const YamlDocument& document, Includes& includes) {
  if (document.root == nullptr) fail_input(document.where, "this document is empty; remove its '---'");
  const YamlNode& root = *document.root;
  Pipeline& pipeline = reader.pipeline;
  check_version(reader, root);
  const KeyedMap map(reader, root, section_of("pipeline"));
  pipeline.lost_declarations = root.is_partial || std::ranges::any_of(root.entries, may_declare);
  read_settings(reader, map);
  read_declarations(reader, includes.layers(reader, {&root, reader.folder}));
  pipeline.steps = read_body(reader, map);
  map.with("verify", [&](const YamlNode& value) { pipeline.verify = read_checks(reader, value); });
  map.with("sweep", [&](const YamlNode& value) { read_sweep(reader, value); });
  map.with("across", [&](const YamlNode& value) { read_across(reader, value); });
  if (pipeline.steps.empty() && pipeline.verify.empty() && map.is_sound() && !document.has_mistakes) {
    reader.mistakes.error(
        document.where, "this pipeline has nothing to run or check",
        {"give it 'steps', 'streams' or 'verify'; a file of declarations is used with 'include'"});
  }
}

void load_documents(const YamlFile& file, const std::filesystem::path& path, Diagnostics& mistakes,
                    LoadedFile& loaded) {
  loaded.is_runnable = std::any_of(file.documents.begin(), file.documents.end(), looks_runnable);
  if (file.documents.empty()) {
    fail_input({}, fmt::format("'{}' holds no pipeline: it is empty, or all comments", path.string()));
  }
  Includes includes(file.size);
  std::set<std::string> names;
  for (const YamlDocument& document : file.documents) {
    const std::string number = fmt::format("#{}", loaded.pipelines.size() + 1);
    auto pipeline = std::make_shared<Pipeline>();
    pipeline->name = path.stem().string() + (file.documents.size() > 1 ? number : "");
    pipeline->path = path;
    pipeline->where = document.where;
    Reader reader(*pipeline, mistakes);
    reader.folder = file.folder;
    const size_t before = mistakes.failure_count();
    if (!mistakes.attempt([&] { read_document(reader, document, includes); }))
      pipeline->lost_declarations = true;
    pipeline->broken = document.has_mistakes || mistakes.failure_count() != before;
    while (!names.insert(pipeline->name).second) pipeline->name += number;
    loaded.pipelines.push_back(std::move(pipeline));
  }
}

}  // namespace

LoadedFile load_text(std::string text, const std::filesystem::path& path, Diagnostics& diagnostics) {
  LoadedFile loaded;
  Diagnostics mistakes(200);
  diagnostics.attempt([&] {
    load_documents(*parse_yaml(std::move(text), path, format_keys, mistakes), path, mistakes, loaded);
  });
  for (Diagnostic& each : mistakes.sorted()) diagnostics.add(std::move(each));
  return loaded;
}

LoadedFile load_file(const std::filesystem::path& path, Diagnostics& diagnostics) {
  LoadedFile loaded;
  diagnostics.attempt([&] { loaded = load_text(read_file(path, largest_yaml_file), path, diagnostics); });
  return loaded;
}

}  // namespace clpipe::core
