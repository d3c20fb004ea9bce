#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/limits.hpp"
#include "pipeline/mistakes.hpp"

namespace clpipe::core {

/// A YAML value. An alias is the node that it names, and `<<` is already merged.
struct YamlNode {
  /// A spoiled value has had its message.
  enum class Form : uint8_t { scalar, list, map, spoiled };
  struct Entry {
    const YamlNode* key = nullptr;
    const YamlNode* value = nullptr;

    /// The value was left out, which has been reported at the key.
    bool is_empty() const {
      return value->form == Form::spoiled && value->where().offset == key->where().offset;
    }
  };

  Form form = Form::spoiled;
  /// A scalar without quotes.
  bool is_plain = false;
  /// A map that an entry was left out of.
  bool is_partial = false;
  /// A scalar's text. A list or a map has only its place.
  SourceText source;
  std::vector<const YamlNode*> items;
  /// The keys are scalars, and differ.
  std::vector<Entry> entries;

  bool is_scalar() const { return form == Form::scalar; }
  bool is_list() const { return form == Form::list; }
  bool is_map() const { return form == Form::map; }
  const std::string& text() const { return source.text; }
  const Location& where() const { return source.where; }
  const Entry* find(std::string_view key) const;
};

struct YamlDocument {
  /// Spoiled if the document does not parse; null if it is empty.
  const YamlNode* root = nullptr;
  Location where;
  bool has_mistakes = false;
};

struct YamlFile {
  std::filesystem::path folder;
  std::vector<YamlDocument> documents;
  Weight weight;
  std::deque<YamlNode> nodes;
};

/// Text that is not UTF-8, or is past a limit, is thrown. Other mistakes are reported.
std::unique_ptr<const YamlFile> parse_yaml(std::string text, const std::filesystem::path& path,
                                           Mistakes& mistakes);

}  // namespace clpipe::core
