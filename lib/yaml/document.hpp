#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"

namespace clpipe::core {

/// A YAML value. An alias is the node that it names, and `<<` is already merged.
struct YamlNode {
  /// An invalid node stands for a value whose mistake has been reported.
  enum class Form : uint8_t { scalar, list, map, invalid };
  struct Entry {
    const YamlNode* key = nullptr;
    const YamlNode* value = nullptr;

    /// Whether the value was left out, which has been reported at the key.
    bool is_empty() const { return value->is_invalid() && value->where().offset == key->where().offset; }
  };

  Form form = Form::invalid;
  /// A scalar without quotes.
  bool is_plain = false;
  /// A map that lost an entry to a reported mistake.
  bool is_partial = false;
  /// A scalar's text. A list or a map has only its place.
  SourceText source;
  std::vector<const YamlNode*> items;
  /// The keys are scalars, and differ.
  std::vector<Entry> entries;

  bool is_scalar() const { return form == Form::scalar; }
  bool is_list() const { return form == Form::list; }
  bool is_map() const { return form == Form::map; }
  bool is_invalid() const { return form == Form::invalid; }
  const std::string& text() const { return source.text; }
  const Location& where() const { return source.where; }
  const Entry* find(std::string_view key) const;
};

struct YamlDocument {
  /// Invalid if the document does not parse; null if it is empty.
  const YamlNode* root = nullptr;
  Location where;
  bool has_mistakes = false;
};

constexpr size_t largest_yaml_file = size_t{16} << 20;

/// The size of some YAML once its aliases are expanded.
struct YamlSize {
  size_t nodes = 0;
  size_t bytes = 0;

  /// Adds `more`, and throws an input error at `where` if the sum is past a limit.
  void add(const YamlSize& more, const Location& where);
};

struct YamlFile {
  std::filesystem::path folder;
  std::vector<YamlDocument> documents;
  YamlSize size;
  /// Owns the nodes of all the documents.
  std::deque<YamlNode> nodes;
};

/// Questions about a key of the caller's format. The answers decide which correction a message offers.
struct YamlKeys {
  bool (*is_known)(std::string_view key);
  bool (*takes_text)(std::string_view key);
  bool (*takes_list)(std::string_view key);
};

/// Reads every document of `text`, and reports their mistakes. Throws an input error only for text that is
/// not UTF-8 or is past a limit.
std::unique_ptr<const YamlFile> parse_yaml(std::string text, const std::filesystem::path& path,
                                           const YamlKeys& keys, Diagnostics& mistakes);

}  // namespace clpipe::core
