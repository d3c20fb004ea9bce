#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clpipe::core {

// Every key of the pipeline file. The loader and the JSON Schema both read this table.

struct Key {
  std::string_view name;
  /// Alternatives, with `|` between: `text`, `expression`, `word`, `flag`, `=choice`, the id of a section or
  /// of a form, `[x]` for a list of x, and `{x}` for a map from names to x.
  std::string_view takes;
  std::string_view description;
  bool required = false;

  /// The words after `=` in `takes`, in order.
  std::vector<std::string> choices() const;
};

/// A map whose keys are fixed.
struct Section {
  std::string_view id;
  /// Such as `a kernel`, for messages.
  std::string_view noun;
  std::vector<Key> keys;

  const Key* find(std::string_view name) const;
  std::vector<std::string> names() const;
};

/// A name for alternatives. Where they are sections, a map picks one by having its first key.
struct ValueForm {
  std::string_view id;
  std::string_view takes;
};

const std::vector<Section>& all_sections();
const std::vector<ValueForm>& all_forms();
const Section& section_of(std::string_view id);
/// The sections among a form's alternatives, in order.
const std::vector<const Section*>& sections_in(std::string_view form);

/// Of a key with this name in any section.
bool is_any_key(std::string_view name);
/// Text that may hold anything, which a path does not.
bool takes_text(std::string_view name);
bool takes_list(std::string_view name);

}  // namespace clpipe::core
