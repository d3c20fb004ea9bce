#include "pipeline/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

std::string quoted_key(std::string_view name) { return "'" + std::string(name) + "'"; }

std::string one_of(std::vector<std::string> words) {
  const std::string last = words.back();
  words.pop_back();
  return words.empty() ? last : join(words, ", ") + " or " + last;
}

char first_byte(const YamlNode& node) { return node.where().file->text()[node.where().offset]; }

[[noreturn]] void wrong_form(const YamlNode& node, std::string_view what, std::string_view wanted,
                             std::vector<std::string> notes = {}) {
  if (node.is_invalid()) throw Unresolved();
  const std::string found = node.is_list()  ? "a list"
                            : node.is_map() ? "a map"
                                            : quoted_key(abridged(node.text()));
  fail_input(node.where(), fmt::format("{} must be {}, not {}", what, wanted, found), std::move(notes));
}

/// The key that `word` stands for: a slip, or what other tools call it.
std::string key_suggestion(std::string_view word, const std::vector<std::string>& keys) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 26> synonyms = {{
      {"size", "shape"},     {"length", "shape"},       {"count", "shape"},
      {"dtype", "type"},     {"data", "init"},          {"value", "init"},
      {"value", "with"},     {"buffers", "memory"},     {"parameters", "params"},
      {"checks", "verify"},  {"check", "verify"},       {"kernel", "run"},
      {"arguments", "args"}, {"global_size", "global"}, {"local_size", "local"},
      {"path", "file"},      {"code", "source"},        {"expected", "equals"},
      {"expect", "equals"},  {"atol", "abs"},           {"rtol", "rel"},
      {"if", "when"},        {"repeat", "loop"},        {"for", "loop"},
      {"tol", "tolerance"},  {"flags", "options"},
  }};
  for (const auto& [other, own] : synonyms) {
    if (other == word && std::find(keys.begin(), keys.end(), own) != keys.end()) {
      return fmt::format("; did you mean '{}'?", own);
    }
  }
  return suggestion(word, keys);
}

}  // namespace

const SourceText& Reader::scalar(const YamlNode& node, std::string_view what, std::string_view wanted) const {
  if (node.is_scalar()) return node.source;
  std::vector<std::string> notes;
  if (node.is_map() && first_byte(node) != '{' && node.entries.size() == 1 &&
      node.entries[0].value->is_plain) {
    const Location all = node.where().through(node.entries[0].value->where());
    const std::string spelled = all.file->text().substr(all.offset, all.length);
    if (spelled.find('?') != std::string::npos) {
      notes.push_back(corrected_line(*all.file, {{all.offset, all.offset + all.length, in_quotes(spelled)}}));
    }
  } else if (wanted == "text" && !node.is_invalid() && (first_byte(node) == '[' || first_byte(node) == '{')) {
    notes.push_back(fmt::format("text that starts with '{}' needs quotes", first_byte(node)));
  }
  wrong_form(node, what, wanted, std::move(notes));
}

const std::vector<const YamlNode*>& Reader::list(const YamlNode& node, std::string_view what) const {
  if (node.is_list()) return node.items;
  wrong_form(node, what, "a list",
             {"start each item with '- ' on a line of its own, or put the items in [ ]"});
}

const std::vector<YamlNode::Entry>& Reader::map(const YamlNode& node, std::string_view what) {
  if (node.is_partial) mistakes.count_failure();
  if (node.is_map()) return node.entries;
  std::vector<std::string> notes;
  const size_t colon = node.text().find(':');
  if (node.is_plain && colon != std::string::npos && is_identifier(node.text().substr(0, colon))) {
    const size_t after = node.where().offset + colon + 1;
    notes.push_back(corrected_line(*node.where().file, {{after, after, " "}}));
  } else if (node.is_list() && first_byte(node) == '-') {
    notes.emplace_back("its entries take no '- '");
  }
  wrong_form(node, what, "a map of 'key: value'", std::move(notes));
}

void Reader::mention(const Expression& expression) {
  if (expression.form == Expression::Form::name || expression.form == Expression::Form::call) {
    pipeline.mentioned.insert(expression.text);
  }
  if (expression.is_call("uniform") || expression.is_call("normal") || expression.is_call("randint")) {
    pipeline.mentioned.emplace("seed");
  }
  if (expression.form == Expression::Form::subscript &&
      expression.operands[0].form == Expression::Form::name &&
      families.contains(expression.operands[0].text)) {
    for_each_name(expression.operands[1], [&](const Expression& name) { member_indices.insert(name.text); });
  }
  for (const Expression& operand : expression.operands) mention(operand);
}

Expression Reader::expression(const SourceText& source) {
  Expression parsed = inline_calls(parse_expression(source));
  mention(parsed);
  return parsed;
}

Expression Reader::expression(const YamlNode& node, std::string_view what) {
  return expression(scalar(node, what, "an expression"));
}

void explain_commas(const YamlNode& node) {
  std::string_view text = node.text();
  if (!node.is_plain || text.size() != node.where().length) return;
  if (text.ends_with(',')) {
    const Location comma{node.where().file, static_cast<uint32_t>(node.where().offset + text.size() - 1), 1};
    fail_input(comma, "outside [ ] and { }, a line takes no ',' at its end",
               {corrected_line(*comma.file, {{comma.offset, comma.offset + 1, ""}})});
  }
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  int depth = 0;
  bool has_comma = false;
  for (const char c : text) {
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
    if (depth < 0) return;
    has_comma = has_comma || (c == ',' && depth == 0);
  }
  if (!has_comma || depth != 0) return;
  const Location& where = node.where();
  const Edit edit{where.offset, where.offset + where.length, fmt::format("[{}]", text)};
  fail_input(where, "several values need [ ] around them", {corrected_line(*where.file, {edit})});
}

std::vector<Expression> Reader::expressions(const YamlNode& node, std::string_view what) {
  return each(node, [&](const YamlNode& item) { return expression(item, what); });
}

const SourceText& Reader::plain_text(const YamlNode& node, std::string_view what) {
  const SourceText& source = scalar(node, what, "text");
  const Location& where = source.where;
  const size_t end = where.offset + where.length;
  const std::string_view rest = std::string_view(where.file->text()).substr(end);
  // `pass #3` and `a ## b` are meant as text; a comment has a space after its `#` or several before it.
  if (node.is_plain && rest.starts_with(" #") && rest.find_first_of(" \t\n", 2) != 2 && rest.size() > 2) {
    const size_t stop = end + std::min(rest.find('\n'), rest.size());
    const std::string whole = where.file->text().substr(where.offset, stop - where.offset);
    mistakes.warn({where.file, static_cast<uint32_t>(end + 1), static_cast<uint32_t>(stop - end - 1)},
                  "YAML reads this as a comment, so it is not part of the text",
                  {corrected_line(*where.file, {{where.offset, stop, in_quotes(whole)}}),
                   "or, if it is a comment, put a space after the '#'"});
  }
  return source;
}

Template Reader::text(const YamlNode& node, std::string_view what) {
  Template parsed = inline_calls(parse_template(plain_text(node, what)));
  for (const Template::Piece& piece : parsed.pieces) {
    if (piece.value) mention(*piece.value);
  }
  return parsed;
}

PathSpec Reader::path(const YamlNode& node, std::string_view what) {
  if (scalar(node, what, "a path").text.empty()) fail_input(node.where(), "this path is empty");
  return {text(node, what), folder};
}

Name Reader::name(const YamlNode& node, std::string_view what) const {
  const SourceText& source = scalar(node, what, "a name");
  return {source.text, source.where};
}

Name Reader::type_name(const SourceText& source) {
  Name name{std::string(trim(source.text)), source.where};
  pipeline.mentioned.insert(name.text);
  return name;
}

Name Reader::new_name(const YamlNode& node, std::string_view what) const {
  Name declared = name(node, what);
  if (!is_identifier(declared.text)) {
    fail_input(declared.where, fmt::format("'{}' cannot name {}", abridged(declared.text), what),
               {"a name has ASCII letters, digits and underscores, and does not start with a digit"});
  }
  if (is_reserved(declared.text)) {
    std::vector<std::string> notes;
    if (declared.text == "seed")
      notes.emplace_back("the top-level key 'seed' sets the seed of the random functions");
    fail_input(declared.where, fmt::format("'{}' is reserved, so it cannot name {}", declared.text, what),
               notes);
  }
  return declared;
}

size_t Reader::choice(const YamlNode& node, const Key& key) const {
  const std::vector<std::string> words = key.choices();
  const auto found = std::find(words.begin(), words.end(), node.text());
  if (node.is_scalar() && found != words.end()) return found - words.begin();
  if (!node.is_scalar()) wrong_form(node, quoted_key(key.name), one_of(words));
  fail_input(node.where(), fmt::format("'{}' must be {}, not '{}'{}", key.name, one_of(words),
                                       abridged(node.text()), suggestion(node.text(), words)));
}

const Section& Reader::pick(const YamlNode& node, std::string_view form, std::string_view what) const {
  const std::vector<const Section*>& sections = sections_in(form);
  for (const Section* section : sections) {
    if (node.find(section->keys[0].name) != nullptr) return *section;
  }
  if (node.is_partial) throw Unresolved();
  std::vector<std::string> leads;
  for (const Section* section : sections) leads.emplace_back(section->keys[0].name);
  for (const YamlNode::Entry& entry : node.entries) {
    const std::string& key = entry.key->text();
    const auto has_key = [&](const Section* section) { return section->find(key) != nullptr; };
    if (std::any_of(sections.begin(), sections.end(), has_key)) continue;
    if (entry.value->is_invalid()) throw Unresolved();
    const std::string hint = key_suggestion(key, leads);
    if (hint.empty()) continue;
    fail_input(entry.key->where(), fmt::format("unknown key '{}' in {}{}", abridged(key), what, hint));
  }
  fail_input(
      node.entries.empty() ? node.where() : node.entries[0].key->where(),
      fmt::format("{} needs {} {}", what, leads.size() > 1 ? "one of the keys" : "the key", one_of(leads)));
}

KeyedMap::KeyedMap(Reader& reader, const YamlNode& node, const Section& section)
    : reader_(reader), node_(node), section_(section), mistakes_before_(reader.mistakes.failure_count()) {
  const bool is_top = section.id == "pipeline" || section.id == "included";
  for (const YamlNode::Entry& entry : reader.map(node, section.noun)) {
    const std::string& name = entry.key->text();
    if (section.find(name) != nullptr || (is_top && name.starts_with("x-"))) continue;
    is_complete_ = false;
    entry.is_empty() ? reader.mistakes.count_failure() : report_unknown(*entry.key);
  }
  is_complete_ = is_complete_ && !node.is_partial;
  for (const Key& each : section.keys) {
    if (!each.required || !is_complete_ || has(each.name)) continue;
    reader.mistakes.error(node.entries.empty() ? node.where() : node.entries[0].key->where(),
                          fmt::format("{} needs '{}'", section.noun, each.name));
  }
}

void KeyedMap::report_unknown(const YamlNode& key) const {
  const std::string& name = key.text();
  if (section_.id == "included" && section_of("pipeline").find(name) != nullptr) {
    reader_.mistakes.error(key.where(), fmt::format("an included file cannot have '{}'", name),
                           {"it may have " + one_of(section_.names())});
    return;
  }
  const std::string hint = key_suggestion(name, section_.names());
  std::vector<std::string> notes;
  if (hint.empty()) notes.push_back(fmt::format("{} takes {}", section_.noun, one_of(section_.names())));
  if (section_.id == "comparison" && section_of("tolerance").find(name) != nullptr) {
    notes = {fmt::format("write it as tolerance: {{{}: ...}}", name)};
  } else if (hint.empty() && section_.id != "pipeline" && section_of("pipeline").find(name) != nullptr) {
    notes.push_back(fmt::format("at the top level, '{}' is not indented", name));
  }
  reader_.mistakes.error(key.where(),
                         fmt::format("unknown key '{}' in {}{}", abridged(name), section_.noun, hint),
                         std::move(notes));
}

const YamlNode* KeyedMap::key(std::string_view name) const {
  const YamlNode::Entry* entry = node_.find(name);
  return entry == nullptr ? nullptr : entry->key;
}

void KeyedMap::require_sound() const {
  if (!is_sound()) throw Unresolved();
}

void KeyedMap::exclude(std::string_view one, std::string_view other, std::string_view reason) const {
  if (!has(one) || !has(other)) return;
  const YamlNode* later = key(one)->where().offset > key(other)->where().offset ? key(one) : key(other);
  reader_.mistakes.error(later->where(),
                         fmt::format("{} takes '{}' or '{}', not both", section_.noun, one, other),
                         {std::string(reason)});
}

void KeyedMap::get(std::string_view name, bool& out) const {
  with(name, [&](const YamlNode& value) {
    const std::string word = lower_case(reader_.scalar(value, quoted_key(name), "true or false").text);
    if (word != "true" && word != "false") {
      fail_input(value.where(),
                 fmt::format("'{}' must be true or false, not '{}'", name, abridged(value.text())));
    }
    out = word == "true";
  });
}

void KeyedMap::get(std::string_view name, Expression& out) const {
  with(name, [&](const YamlNode& value) { out = reader_.expression(value, quoted_key(name)); });
}

void KeyedMap::get(std::string_view name, std::optional<Expression>& out) const {
  with(name, [&](const YamlNode& value) { out = reader_.expression(value, quoted_key(name)); });
}

void KeyedMap::get(std::string_view name, std::optional<Template>& out) const {
  with(name, [&](const YamlNode& value) { out = reader_.text(value, quoted_key(name)); });
}

void KeyedMap::get(std::string_view name, std::vector<Expression>& out, size_t most) const {
  with(name, [&](const YamlNode& value) {
    if (value.is_list() && (value.items.empty() || value.items.size() > most)) {
      fail_input(value.where(),
                 fmt::format("'{}' takes 1 to {} values, not {}", name, most, value.items.size()));
    }
    out = reader_.expressions(value, quoted_key(name));
  });
}

}  // namespace clpipe::core
