// Makes a document's nodes from yaml-cpp's events, and finds the mistakes that are valid YAML.

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "base/text.hpp"
#include "yaml/passes.hpp"

namespace clpipe::core {
namespace {

/// Whether this is how a YAML library spells a number, a boolean or null.
bool is_literal(std::string_view text) {
  return text == "true" || text == "false" || text == "null" || text == ".nan" || text.ends_with(".inf") ||
         text.find_first_not_of("0123456789.+-e") == std::string_view::npos;
}

/// Counts the line breaks in the white space that ends `text`.
size_t final_breaks(std::string_view text) {
  return std::ranges::count(text.substr(text.find_last_not_of(YamlText::white_space) + 1), '\n');
}

class NodeBuilder final : public YAML::EventHandler, YamlInput {
 public:
  explicit NodeBuilder(const YamlInput& input) : YamlInput(input) {}

  const YamlNode* run() {
    std::istringstream stream(masked.substr(start, text.size() - start));
    try {
      YAML::Parser parser(stream);
      while (parser.HandleNextDocument(*this)) {
      }
      if (root_ == nullptr) errors_.push_back({start, start + 1, "YAML finds no value in this document"});
    } catch (const YAML::Exception& thrown) {
      // What was found before may only be an effect of this.
      errors_ = {explain(offset_of(thrown.mark), thrown.msg)};
      root_ = nullptr;
    }
    report(std::move(errors_));
    return root_;
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // The parser starts a document at whatever it cannot fit into the last one, perhaps without end.
    if (root_ != nullptr) throw YAML::ParserException(mark, "this does not belong to what comes before it");
  }
  void OnDocumentEnd() override {}
  void OnAnchor(const YAML::Mark&, const std::string& name) override { anchor_names_.push_back(name); }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish({&make(YamlNode::Form::invalid, missing_value(offset_of(mark))), anchor});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const size_t offset = offset_of(mark);
    const Location where = place(offset, name_end(offset));
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) {
      error(where, "this alias is inside the value that it names");
      return finish({&make(YamlNode::Form::invalid, where)});
    }
    check_nesting(open_.size() + found->second.height, where);
    output.size.add(found->second.size, where);
    attach(found->second);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (tag.ends_with("tuple")) throw YAML::ParserException(mark, "only a list can be a tuple");
    const size_t begin = value_start(mark, tag, anchor);
    YamlNode& node =
        make(masked[begin] == invalid_byte ? YamlNode::Form::invalid : YamlNode::Form::scalar, {});
    node.is_plain = tag == "?";
    node.source.text = tag.ends_with(":null") ? "null" : value;
    std::erase(node.source.text, padding_byte);
    node.source.where = node.is_plain ? unmask(node.source.text, begin) : inside_of(begin);
    // libyaml tags a quoted number with a bare `!`. Before other text, that was meant as a negation.
    const size_t bang = value_start(mark, "?", anchor);
    if (tag == "!" && at(bang) == '!' && !is_literal(value)) {
      const size_t last = is_quote(begin) ? closing_quote(begin) : begin;
      errors_.push_back(*wrong_start(bang, std::min(last + 1, text.size())));
    }
    node.is_plain ? check_item(node, begin) : restore_empty_lines(node, begin);
    finish({&node, anchor, {1, node.text().size()}});
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(YamlNode::Form::list, value_start(mark, tag, anchor), anchor, style);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(YamlNode::Form::map, value_start(mark, tag, anchor), anchor, style);
  }
  void OnMapEnd() override {
    resolve_keys(*open_.back().node);
    close();
  }

 private:
  /// A node, with the size and the height that it has once its aliases are expanded.
  struct Built {
    YamlNode* node = nullptr;
    YAML::anchor_t anchor = YAML::NullAnchor;
    YamlSize size{1, 0};
    size_t height = 0;
  };

  size_t offset_of(const YAML::Mark& mark) const {
    return std::min(start + std::max(mark.pos, 0), text.size());
  }

  void error(const Location& where, std::string message, std::string note = {},
             std::optional<Edit> edit = {}) {
    if (errors_.size() >= 10'000) return;  // Far more than are shown.
    errors_.push_back(
        {where.offset, where.offset + where.length, std::move(message), std::move(edit), std::move(note)});
  }

  YamlNode& make(YamlNode::Form form, Location where) {
    levels_.resize(std::min(levels_.size(), open_.size()));
    return output.nodes.emplace_back(YamlNode{.form = form, .source = {{}, std::move(where)}});
  }

  /// Where a value starts, after its anchor and its tag. "?" is the tag of a value that has none.
  size_t value_start(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) const {
    size_t offset = offset_of(mark);
    if (anchor != YAML::NullAnchor && at(offset) == '&') offset = next_content(name_end(offset));
    return tag != "?" && at(offset) == '!' ? next_content(name_end(offset)) : offset;
  }

  /// Gives an unquoted value the file's own bytes, and returns their place. Only white space differs.
  Location unmask(std::string& value, size_t begin) const {
    size_t end = begin;
    for (char& c : value) {
      if (white_space.find(c) != none) continue;
      end = skip(white_space, end);
      if (end < text.size()) c = text[end++];
    }
    return place(begin, end);
  }

  /// What lies between quotes, or the first line under `|` or `>`.
  Location inside_of(size_t begin) const {
    if (is_quote(begin)) return place(begin + 1, closing_quote(begin));
    const size_t first = skip(" ", line_end(begin) + 1);
    return place(first, line_end(first));
  }

  /// yaml-cpp drops empty lines at the end of text in quotes, and one of those at the end of text under `>+`.
  void restore_empty_lines(YamlNode& node, size_t begin) const {
    std::string& value = node.source.text;
    size_t wanted = 0;
    if (is_quote(begin)) {
      wanted = std::max<size_t>(final_breaks(spelled(begin, closing_quote(begin))), 1) - 1;
    } else if (at(begin) == '>' && at(skip("123456789", begin + 1)) == '+' && !trim(value).empty()) {
      const Location lines = unmask(value, line_end(begin));
      wanted = final_breaks(spelled(begin, skip(white_space, lines.offset + lines.length)));
    }
    value.append(wanted - std::min(wanted, final_breaks(value)), '\n');
  }

  /// An item that is indented too far continues the one above, so that `- 4` and `- 1` make `4 - 1`. But YAML
  /// libraries wrap a formula like that: no further left than its start, once the line is full, by default at
  /// 80 columns.
  void check_item(YamlNode& node, size_t begin) {
    if (levels_.empty() || levels_.size() != open_.size() || !levels_.back().is_list) return;
    for (size_t above = line_end(begin); above < begin + node.where().length; above = line_end(above + 1)) {
      const size_t dash = skip(" ", above + 1);
      const bool is_short = column_of(above) < 20 && find(white_space, begin) == above;
      const bool may_be_wrapped = column_of(dash) >= column_of(begin) && !is_short;
      if (at(dash) != '-' || at(dash + 1) != ' ' || (may_be_wrapped && column_of(above) >= 80)) continue;
      errors_.push_back(*explain_line(dash, levels_));
      errors_.back().is_warning = may_be_wrapped;
      if (may_be_wrapped) errors_.back().note = "as it stands, YAML reads it as more of the item above";
      if (!may_be_wrapped) node.form = YamlNode::Form::invalid;
      return;
    }
  }

  /// Reports a value that was left out before the token at `next`, and returns the place to show for it.
  Location missing_value(size_t next) {
    const YamlNode* parent = open_.empty() ? nullptr : open_.back().node;
    if (parent != nullptr && !parent->entries.empty() && parent->entries.back().value == nullptr) {
      const YamlNode& key = *parent->entries.back().key;
      const bool has_colon = at(skip(" \t\"'", key.where().offset + key.where().length)) == ':';
      if (key.is_scalar()) {
        error(key.where(), fmt::format("'{}' has no value", abridged(key.text())),
              has_colon ? "give it one on this line or indented below it, or remove it"
                        : "if it belongs to the value before the comma, put that value in quotes");
      }
      return key.where();
    }
    const size_t mark =
        at(next) == ',' ? next : std::clamp(text.find_last_not_of(white_space, next - 1), start, next);
    const auto edit = at(mark) == ',' ? std::optional(Edit{mark, skip(" ", mark + 1), ""}) : std::nullopt;
    error(place(mark, mark + 1), "a value is missing here; give one, or remove the empty item", {}, edit);
    return place(mark, mark + 1);
  }

  void open(YamlNode::Form form, size_t offset, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    open_.push_back({.node = &make(form, place(offset, offset + 1)), .anchor = anchor, .height = 1});
    if (style == YAML::EmitterStyle::Block)
      levels_.push_back({column_of(offset), form == YamlNode::Form::list});
    check_nesting(open_.size(), open_.back().node->where());
  }

  void close() {
    const Built built = open_.back();
    open_.pop_back();
    finish(built);
  }

  void finish(const Built& built) {
    output.size.add({1, built.node->text().size()}, built.node->where());
    if (built.anchor != YAML::NullAnchor) anchored_[built.anchor] = built;
    attach(built);
  }

  void attach(const Built& child) {
    if (open_.empty()) {
      root_ = child.node;
      return;
    }
    Built& parent = open_.back();
    parent.size.add(child.size, child.node->where());
    parent.height = std::max(parent.height, child.height + 1);
    std::vector<YamlNode::Entry>& entries = parent.node->entries;
    if (parent.node->is_list()) {
      parent.node->items.push_back(child.node);
    } else if (entries.empty() || entries.back().value != nullptr) {
      entries.push_back({child.node, nullptr});
    } else {
      entries.back().value = child.node;
    }
  }

  /// Leaves out keys that are repeated or are not text, and puts what `<<` names in its place.
  void resolve_keys(YamlNode& map) {
    std::unordered_map<std::string_view, const YamlNode*> seen;
    std::vector<YamlNode::Entry> own;
    // Known keys after a name with no value, or names after such a key, were meant to be indented under it.
    const YamlNode* childless = nullptr;
    for (const YamlNode::Entry& entry : map.entries) {
      const YamlNode& key = *entry.key;
      if (childless != nullptr && keys.is_known(childless->text()) != keys.is_known(key.text())) continue;
      childless = entry.is_empty() && at(map.where().offset) != '{' ? &key : nullptr;
      if (key.is_list() || key.is_map()) error(key.where(), "a key must be text, not a list or a map");
      if (!key.is_scalar()) continue;
      if (const auto [first, is_new] = seen.try_emplace(key.text(), &key); is_new) {
        own.push_back(entry);
      } else {
        error(key.where(), fmt::format("duplicate key '{}'", abridged(key.text())),
              fmt::format("it is first given on line {}", first->second->where().line()));
      }
    }
    map.is_partial = own.size() != map.entries.size();
    map.entries.clear();
    for (const auto& [key, value] : own) {
      if (!key->is_plain || key->text() != "<<") {
        map.entries.push_back({key, value});
        continue;
      }
      for (const YamlNode* from : value->is_list() ? value->items : std::vector{value}) {
        if (from->is_scalar() || from->is_list())
          error(key->where(), "'<<' takes a map or a list of maps, such as *defaults");
        map.is_partial = map.is_partial || !from->is_map() || from->is_partial;
        for (const YamlNode::Entry& entry : from->entries) {
          if (seen.try_emplace(entry.key->text(), entry.key).second) map.entries.push_back(entry);
        }
      }
    }
  }

  /// Puts yaml-cpp's refusal in words that say what to change.
  SyntaxError explain(size_t offset, const std::string& refusal) const {
    const size_t escape = std::min(text.rfind('\\', offset - 1), offset);
    if (refusal.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR) && at(offset) == '*') {
      const std::string_view name = spelled(offset + 1, name_end(offset));
      return {offset, name_end(offset),
              fmt::format("no anchor '&{}' comes before this in its document{}", abridged(name),
                          suggestion(name, anchor_names_))};
    }
    if (refusal.starts_with(YAML::ErrorMsg::INVALID_ESCAPE) || refusal == YAML::ErrorMsg::INVALID_HEX) {
      return {escape, escape + 2, "between double quotes a backslash starts an escape, and this is none",
              std::nullopt, "use single quotes, or write the backslash twice"};
    }
    if (refusal.starts_with(YAML::ErrorMsg::INVALID_UNICODE)) {
      return {escape, escape + 2, "this escape is not a whole character", std::nullopt,
              "write the character itself, or both halves of its surrogate pair"};
    }
    return explain_line(offset, levels_)
        .value_or(SyntaxError{offset, offset + 1, "this is not valid YAML: " + refusal});
  }

  const YamlNode* root_ = nullptr;
  /// The lists and maps that have started and not ended, outermost first.
  std::vector<Built> open_;
  /// The indented lists and maps around the last node. They stay after the parser has closed them.
  std::vector<IndentLevel> levels_;
  std::unordered_map<YAML::anchor_t, Built> anchored_;
  std::vector<std::string> anchor_names_;
  std::vector<SyntaxError> errors_;
};

}  // namespace

const YamlNode* build_nodes(const YamlInput& input) { return NodeBuilder(input).run(); }

}  // namespace clpipe::core
