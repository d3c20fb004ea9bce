#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "pipeline/functions.hpp"
#include "pipeline/keys.hpp"
#include "pipeline/model.hpp"
#include "yaml/correction.hpp"
#include "yaml/document.hpp"

namespace clpipe::core {

/// For a value that could have been a list: throws a better message for `1, 2` and `(1, 2)`.
void explain_commas(const YamlNode& node);

/// Reads one document's values. Each call throws for a value of the wrong form, and `what` names the
/// value in that message, as in `'shape'` or `a step`.
class Reader {
 public:
  Reader(Pipeline& target, Diagnostics& sink) : pipeline(target), mistakes(sink) {}

  const SourceText& scalar(const YamlNode& node, std::string_view what, std::string_view wanted) const;
  const std::vector<const YamlNode*>& list(const YamlNode& node, std::string_view what) const;
  const std::vector<YamlNode::Entry>& map(const YamlNode& node, std::string_view what);

  Expression expression(const SourceText& source);
  Expression expression(const YamlNode& node, std::string_view what);
  /// Text in which `${` means nothing.
  const SourceText& plain_text(const YamlNode& node, std::string_view what);
  Template text(const YamlNode& node, std::string_view what);
  PathSpec path(const YamlNode& node, std::string_view what);
  Name name(const YamlNode& node, std::string_view what) const;
  Name type_name(const SourceText& source);
  /// A name that the file declares here. `what` is such as `a param`.
  Name new_name(const YamlNode& node, std::string_view what) const;
  /// The index of the value among the key's choices.
  size_t choice(const YamlNode& node, const Key& key) const;

  /// Calls `read` with each item of a list, or with a lone value. It reports the mistakes of all, and then
  /// throws if there were any.
  template <class Read>
  auto each(const YamlNode& node, Read&& read) {
    std::vector<std::invoke_result_t<Read, const YamlNode&>> values;
    const size_t before = mistakes.failure_count();
    try {
      if (!node.is_list()) values.push_back(read(node));
    } catch (const Error&) {
      explain_commas(node);
      throw;
    }
    for (const YamlNode* item : node.items) mistakes.attempt([&] { values.push_back(read(*item)); });
    if (mistakes.failure_count() != before) throw Unresolved();
    return values;
  }
  std::vector<Expression> expressions(const YamlNode& node, std::string_view what);

  /// The section of `form` whose first key the map has.
  const Section& pick(const YamlNode& node, std::string_view form, std::string_view what) const;

  Pipeline& pipeline;
  Diagnostics& mistakes;
  /// Of the file that is being read.
  std::filesystem::path folder;
  std::set<std::string> stream_names;
  Inliner inline_calls{pipeline.functions};
  /// The names of the families, and those that expressions have used so far to pick their members.
  std::set<std::string> families;
  std::set<std::string> member_indices;
  /// How often each Python function has been named so far.
  std::map<std::string, size_t> python_uses;

 private:
  void mention(const Expression& expression);
};

/// A map with the keys of a Section. Making one reports the keys that are unknown or missing.
class KeyedMap {
 public:
  KeyedMap(Reader& reader, const YamlNode& node, const Section& section);

  const YamlNode* key(std::string_view name) const;
  bool has(std::string_view name) const { return key(name) != nullptr; }
  /// False if a key that is not here may be, misspelled or cut off.
  bool is_complete() const { return is_complete_; }
  /// Whether there has been no mistake since this was made.
  bool is_sound() const { return reader_.mistakes.failure_count() == mistakes_before_; }
  /// Throws Unresolved unless it is sound.
  void require_sound() const;
  /// Reports it if the map has both.
  void exclude(std::string_view one, std::string_view other, std::string_view reason) const;

  /// If the key is there, calls `read` with its value and keeps the mistake that this may throw.
  template <class Read>
  void with(std::string_view name, Read&& read) const {
    if (const YamlNode::Entry* entry = node_.find(name))
      reader_.mistakes.attempt([&] { read(*entry->value); });
  }

  /// Each leaves `out` as it is if the key is absent or wrong.
  void get(std::string_view name, bool& out) const;
  void get(std::string_view name, Expression& out) const;
  void get(std::string_view name, std::optional<Expression>& out) const;
  void get(std::string_view name, std::optional<Template>& out) const;
  /// One value, or a list of 1 to `most`.
  void get(std::string_view name, std::vector<Expression>& out, size_t most) const;
  /// For a key whose choices are in the order of the values of `Choice`.
  template <class Choice>
  std::optional<Choice> choice(std::string_view name) const {
    std::optional<Choice> chosen;
    with(name, [&](const YamlNode& value) {
      chosen = static_cast<Choice>(reader_.choice(value, *section_.find(name)));
    });
    return chosen;
  }

 private:
  void report_unknown(const YamlNode& key) const;

  Reader& reader_;
  const YamlNode& node_;
  const Section& section_;
  size_t mistakes_before_;
  bool is_complete_ = true;
};

}  // namespace clpipe::core
