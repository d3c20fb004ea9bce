#include "pipeline/tree.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "base/text.hpp"
#include "pipeline/keys.hpp"
#include "pipeline/scan.hpp"

namespace clpipe::core {
namespace {

constexpr std::string_view white_space = " \t\n";

bool is_merge_key(const YamlNode& key) { return key.is_plain && key.text() == "<<"; }

/// For `\_` and `\N`, the parser gives only the second byte of the character.
std::string with_whole_escapes(std::string_view value) {
  std::string text;
  for (size_t at = first_invalid_utf8(value); at != std::string_view::npos; at = first_invalid_utf8(value)) {
    text.append(value.substr(0, at)).append({'\xc2', value[at]});
    value.remove_prefix(at + 1);
  }
  return text.append(value);
}

/// Makes one document's nodes from the parser's events.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::shared_ptr<const SourceFile> file, const Scan& scan, YamlFile& tree, Mistakes& mistakes)
      : file_(std::move(file)), text_(file_->text()), scan_(scan), tree_(tree), mistakes_(mistakes) {}

  const YamlNode* build(const Scan::Document& document) {
    begin_ = document.begin;
    std::istringstream stream(scan_.masked.substr(begin_, document.end - begin_));
    try {
      YAML::Parser parser(stream);
      while (parser.HandleNextDocument(*this)) {
      }
      if (root_ != nullptr) return root_;
      mistakes_.error(place(begin_, 1), "YAML finds no value in this document");
    } catch (const YAML::Exception& thrown) {
      explain(thrown);
    }
    return &make(YamlNode::Form::spoiled, begin_, 0);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // The parser starts a document at whatever it cannot fit into the last one, perhaps without end.
    if (root_ != nullptr) throw YAML::ParserException(mark, "this does not belong to what comes before it");
  }
  void OnDocumentEnd() override {}
  void OnAnchor(const YAML::Mark&, const std::string& name) override { anchor_names_.push_back(name); }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    YamlNode& node = make(YamlNode::Form::spoiled, offset_of(mark), 1);
    report_empty(node);
    finish({&node, {1, 0}, 0, anchor});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const size_t offset = offset_of(mark);
    const Location where = place(offset, word_at(offset).size());
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) {
      mistakes_.error(where, "this alias is inside the value that it names");
      finish({&make(YamlNode::Form::spoiled, offset, 1), {1, 0}});
      return;
    }
    check_nesting(open_.size() + found->second.height, where);
    check_weight(tree_.weight += found->second.weight, where);
    attach(found->second);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const size_t start = value_start(mark, tag, anchor);
    YamlNode& node =
        make(scan_.spoiled.contains(start) ? YamlNode::Form::spoiled : YamlNode::Form::scalar, start, 0);
    node.source.text = tag == "?" ? value : with_whole_escapes(value);
    node.is_plain = tag == "?";
    node.source.where = node.is_plain ? unmask(node.source.text, start) : inside_of(start);
    finish({&node, {1, value.size()}, 0, anchor});
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(YamlNode::Form::list, value_start(mark, tag, anchor), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(YamlNode::Form::map, value_start(mark, tag, anchor), anchor);
  }
  void OnMapEnd() override {
    settle_keys(*open_.back().node);
    close();
  }

 private:
  struct Built {
    YamlNode* node = nullptr;
    Weight weight;
    size_t height = 0;
    YAML::anchor_t anchor = YAML::NullAnchor;
  };

  size_t offset_of(const YAML::Mark& mark) const {
    return std::min(begin_ + static_cast<size_t>(std::max(mark.pos, 0)), text_.size());
  }
  char at(size_t offset) const { return offset < text_.size() ? text_[offset] : '\n'; }
  size_t skip(std::string_view bytes, size_t offset) const {
    return std::min(text_.find_first_not_of(bytes, offset), text_.size());
  }
  size_t line_end(size_t offset) const { return std::min(text_.find('\n', offset), text_.size()); }
  std::string_view word_at(size_t offset) const {
    return text_.substr(offset, text_.find_first_of(" \t\n,[]{}", offset) - offset);
  }
  Location place(size_t offset, size_t length) const {
    return {file_, static_cast<uint32_t>(offset), static_cast<uint32_t>(length)};
  }

  YamlNode& make(YamlNode::Form form, size_t offset, size_t length) {
    return tree_.nodes.emplace_back(YamlNode{.form = form, .source = {{}, place(offset, length)}});
  }

  /// Where a value starts, after its anchor.
  size_t value_start(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) const {
    size_t offset = offset_of(mark);
    if (anchor != YAML::NullAnchor && at(offset) == '&') {
      offset = skip(white_space, offset + word_at(offset).size());
      while (at(offset) == '#') offset = skip(white_space, line_end(offset));
    }
    if (tag != "?" && (tag != "!" || at(offset) == '!')) {
      throw YAML::ParserException(mark, "a pipeline takes no tags");
    }
    return offset;
  }

  /// Gives an unquoted value the file's own bytes. Only its white space differs from theirs.
  Location unmask(std::string& value, size_t start) const {
    size_t offset = start;
    for (char& c : value) {
      if (c == ' ' || c == '\t' || c == '\n') continue;
      while (offset < text_.size() && white_space.find(text_[offset]) != std::string_view::npos) ++offset;
      if (offset < text_.size()) c = text_[offset++];
    }
    return place(start, offset - start);
  }

  /// What lies between quotes, or the first line under `|` or `>`.
  Location inside_of(size_t start) const {
    const char quote = at(start);
    if (quote == '|' || quote == '>') {
      const size_t first = skip(" ", std::min(line_end(start) + 1, text_.size()));
      return place(first, line_end(first) - first);
    }
    const size_t first = std::min(start + 1, text_.size());
    size_t end = first;
    for (; end < text_.size(); ++end) {
      if (quote == '"' ? text_[end] == '\\' : text_[end] == quote && at(end + 1) == quote) {
        ++end;
      } else if (text_[end] == quote) {
        break;
      }
    }
    return place(first, std::min(end, text_.size()) - first);
  }

  void report_empty(YamlNode& node) {
    const YamlNode* parent = open_.empty() ? nullptr : open_.back().node;
    if (parent != nullptr && !parent->entries.empty() && parent->entries.back().value == nullptr) {
      const YamlNode& key = *parent->entries.back().key;
      node.source.where = key.where();
      if (!key.is_scalar()) return;
      const bool has_colon = at(skip(" \t\"'", key.where().offset + key.where().length)) == ':';
      mistakes_.error(key.where(), fmt::format("'{}' has no value", abridged(key.text())),
                      {has_colon ? "give it one on this line or indented below it, or remove it"
                                 : "if it belongs to the value before the comma, put that value in quotes"});
      return;
    }
    // The mark is that of the next token, so the place to show is the comma or dash before it.
    const size_t offset = node.where().offset;
    const size_t before = offset > begin_ ? text_.find_last_not_of(white_space, offset - 1) : offset;
    if (at(offset) != ',' && before < offset) node.source.where = place(before, 1);
    const size_t mark = node.where().offset;
    std::vector<std::string> notes;
    if (at(mark) == ',') notes.push_back(mended_line(*file_, {{mark, skip(" ", mark + 1), ""}}));
    mistakes_.error(node.where(), "a value is missing here; give one, or remove the empty item", notes);
  }

  void open(YamlNode::Form form, size_t offset, YAML::anchor_t anchor) {
    open_.push_back({&make(form, offset, 1), {1, 0}, 1, anchor});
    check_nesting(open_.size(), open_.back().node->where());
  }

  void close() {
    const Built built = open_.back();
    open_.pop_back();
    finish(built);
  }

  void finish(const Built& built) {
    check_weight(tree_.weight += {1, built.node->text().size()}, built.node->where());
    if (built.anchor != YAML::NullAnchor) anchored_[built.anchor] = built;
    attach(built);
  }

  void attach(const Built& child) {
    if (open_.empty()) {
      root_ = child.node;
      return;
    }
    Built& parent = open_.back();
    parent.weight += child.weight;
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

  using KeyIndex = std::unordered_map<std::string_view, const YamlNode*>;

  /// Leaves out keys that are repeated or are not text, and puts what `<<` names in its place.
  void settle_keys(YamlNode& map) {
    KeyIndex seen;
    std::vector<YamlNode::Entry> own;
    // Format keys after a name with no value, or names after such a key, were meant to be indented under it.
    const YamlNode* childless = nullptr;
    for (const YamlNode::Entry& entry : map.entries) {
      if (childless != nullptr && is_any_key(childless->text()) != is_any_key(entry.key->text())) continue;
      childless = entry.is_empty() && at(map.where().offset) != '{' ? entry.key : nullptr;
      if (is_new_key(*entry.key, seen)) own.push_back(entry);
    }
    map.is_partial = own.size() != map.entries.size();
    map.entries.clear();
    for (const YamlNode::Entry& entry : own) {
      if (!is_merge_key(*entry.key)) {
        map.entries.push_back(entry);
      } else if (entry.value->is_list()) {
        for (const YamlNode* each : entry.value->items) merge(*entry.key, *each, map, seen);
      } else {
        merge(*entry.key, *entry.value, map, seen);
      }
    }
  }

  bool is_new_key(const YamlNode& key, KeyIndex& seen) {
    if (!key.is_scalar()) {
      if (key.form != YamlNode::Form::spoiled)
        mistakes_.error(key.where(), "a key must be text, not a list or a map");
      return false;
    }
    const auto [first, is_new] = seen.try_emplace(key.text(), &key);
    if (!is_new) {
      mistakes_.error(key.where(), fmt::format("duplicate key '{}'", abridged(key.text())),
                      {fmt::format("it is first given on line {}", first->second->where().line())});
    }
    return is_new;
  }

  void merge(const YamlNode& key, const YamlNode& from, YamlNode& map, KeyIndex& seen) {
    if (from.is_scalar() || from.is_list()) {
      mistakes_.error(key.where(), "'<<' takes a map or a list of maps, such as *defaults");
    }
    map.is_partial = map.is_partial || !from.is_map() || from.is_partial;
    for (const YamlNode::Entry& entry : from.entries) {
      if (seen.try_emplace(entry.key->text(), entry.key).second) map.entries.push_back(entry);
    }
  }

  void explain(const YAML::Exception& thrown) {
    const size_t offset = offset_of(thrown.mark);
    if (thrown.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR) && at(offset) == '*') {
      const std::string_view name = word_at(offset).substr(1);
      mistakes_.error(place(offset, name.size() + 1),
                      fmt::format("no anchor '&{}' comes before this in its document{}", abridged(name),
                                  suggestion(name, anchor_names_)));
    } else if (thrown.msg.starts_with(YAML::ErrorMsg::INVALID_ESCAPE) ||
               thrown.msg == YAML::ErrorMsg::INVALID_HEX) {
      mistakes_.error(place(std::min(text_.rfind('\\', offset - 1), offset), 2),
                      "between double quotes a backslash starts an escape, and this is none",
                      {"use single quotes, or write the backslash twice"});
    } else if (thrown.msg.starts_with(YAML::ErrorMsg::INVALID_UNICODE)) {
      mistakes_.error(
          place(std::min(text_.rfind('\\', offset - 1), offset), 2), "this escape is not a whole character",
          {"write the character itself, or \\U and its eight digits in place of JSON's pair of \\u"});
    } else {
      mistakes_.error(place(offset, 1), "this is not valid YAML: " + thrown.msg);
    }
  }

  std::shared_ptr<const SourceFile> file_;
  std::string_view text_;
  const Scan& scan_;
  YamlFile& tree_;
  Mistakes& mistakes_;
  size_t begin_ = 0;
  const YamlNode* root_ = nullptr;
  std::vector<Built> open_;
  std::unordered_map<YAML::anchor_t, Built> anchored_;
  std::vector<std::string> anchor_names_;
};

/// The text without a byte-order mark, and with a line feed for every kind of line end.
std::shared_ptr<const SourceFile> clean_source(std::string text, const std::filesystem::path& path) {
  size_t size = 0;
  for (size_t at = text.size() - without_byte_order_mark(text).size(); at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') text[size++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(size);
  auto file = std::make_shared<const SourceFile>(path.string(), std::move(text));
  const std::string& clean = file->text();
  const size_t invalid = std::min(first_invalid_utf8(clean), clean.find('\0'));
  if (invalid != std::string::npos) {
    fail_input({file, static_cast<uint32_t>(invalid), 1}, "this is not UTF-8 text; save the file as UTF-8");
  }
  const auto control = std::find_if(clean.begin(), clean.end(), [](unsigned char c) {
    return c < ' ' && c != '\t' && c != '\n' && c != '\f';
  });
  if (control != clean.end()) {
    fail_input(
        {file, static_cast<uint32_t>(control - clean.begin()), 1},
        fmt::format("YAML does not allow this control character; remove it, or write \\x{:02x} between "
                    "double quotes",
                    static_cast<int>(*control)));
  }
  return file;
}

}  // namespace

const YamlNode::Entry* YamlNode::find(std::string_view key) const {
  const auto found = std::find_if(entries.begin(), entries.end(),
                                  [&](const Entry& entry) { return entry.key->text() == key; });
  return found == entries.end() ? nullptr : &*found;
}

std::unique_ptr<const YamlFile> parse_yaml(std::string text, const std::filesystem::path& path,
                                           Mistakes& mistakes) {
  if (text.size() > largest_yaml_file) {
    fail_input(
        {}, fmt::format("'{}' is larger than the limit of {}", path.string(), byte_size(largest_yaml_file)));
  }
  const auto file = clean_source(std::move(text), path);
  const Scan scan = scan_yaml(file, mistakes);
  auto tree = std::make_unique<YamlFile>();
  tree->folder = path.parent_path();
  for (const Scan::Document& part : scan.documents) {
    YamlDocument document{.where = {file, static_cast<uint32_t>(part.begin), 0}};
    const size_t before = mistakes.count();
    if (!part.parses) {
      document.root = &tree->nodes.emplace_back();
    } else if (!part.is_empty) {
      document.root = TreeBuilder(file, scan, *tree, mistakes).build(part);
      document.where = document.root->where();
    }
    document.has_mistakes = part.has_mistakes || mistakes.count() != before;
    tree->documents.push_back(std::move(document));
  }
  return tree;
}

}  // namespace clpipe::core
