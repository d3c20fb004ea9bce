#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "pipeline/sections.hpp"

namespace clpipe::core {
namespace {

constexpr size_t deepest_includes = 32;

std::filesystem::path identity_of(const std::filesystem::path& path) {
  std::error_code failure;
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(path, failure);
  return failure ? path : resolved;
}

}  // namespace

struct Includes::Walk {
  Reader& reader;
  std::vector<Layer> layers;
  /// The files that lead to this one.
  std::vector<std::filesystem::path> chain;
  std::set<std::filesystem::path> seen;
};

std::vector<Layer> Includes::layers(Reader& reader, const Layer& document) {
  if (document.map->find("include") == nullptr) return {document};
  Walk walk{reader, {}, {identity_of(reader.pipeline.path)}, {}};
  const size_t before = reader.mistakes.failure_count();
  add(walk, document);
  if (reader.mistakes.failure_count() != before) reader.pipeline.lost_declarations = true;
  return std::move(walk.layers);
}

/// Last file first, so that a file which is included twice needs only its first visit.
void Includes::add(Walk& walk, const Layer& layer) {
  walk.layers.push_back(layer);
  const YamlNode::Entry* entry = layer.map->find("include");
  if (entry == nullptr) return;
  const std::vector<const YamlNode*> items =
      entry->value->is_list() ? entry->value->items : std::vector{entry->value};
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    walk.reader.mistakes.attempt([&] {
      const SourceText& name = walk.reader.scalar(**item, "'include'", "a path");
      if (name.text.find("${") != std::string::npos) {
        fail_input(name.where, "an include is read before any param, so its path cannot use ${...}");
      }
      follow(walk, layer.folder / name.text, name.where);
    });
  }
}

void Includes::follow(Walk& walk, const std::filesystem::path& path, const Location& where) {
  const std::filesystem::path identity = identity_of(path);
  if (std::find(walk.chain.begin(), walk.chain.end(), identity) != walk.chain.end()) {
    fail_input(where, fmt::format("'{}' includes itself through this line", path.string()));
  }
  if (!walk.seen.insert(identity).second) return;
  if (walk.chain.size() > deepest_includes) {
    fail_input(where, fmt::format("includes are nested deeper than the limit of {}", deepest_includes));
  }
  const auto [slot, is_new] = files_.try_emplace(identity);
  if (is_new) {
    size_.add({}, where);  // Past the limit, no further file is read.
    slot->second =
        parse_yaml(read_file(path, largest_yaml_file, where), path, format_keys, walk.reader.mistakes);
  }
  if (!slot->second) throw Unresolved();
  const YamlFile& file = *slot->second;
  size_.add(file.size, where);
  if (file.documents.empty()) return;
  if (file.documents.size() > 1)
    fail_input(file.documents[1].where, "an included file holds only one document");
  if (file.documents[0].has_mistakes) walk.reader.mistakes.count_failure();
  const KeyedMap checked(walk.reader, *file.documents[0].root, section_of("included"));
  walk.chain.push_back(identity);
  add(walk, {file.documents[0].root, path.parent_path()});
  walk.chain.pop_back();
}

}  // namespace clpipe::core
