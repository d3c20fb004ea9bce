#include "yaml/document.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "yaml/passes.hpp"

namespace clpipe::core {
namespace {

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
  const auto control = std::ranges::find_if(
      clean, [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\f'; });
  if (control != clean.end()) {
    fail_input(
        {file, static_cast<uint32_t>(control - clean.begin()), 1},
        fmt::format("YAML does not allow this control character; remove it, or write \\x{:02x} between "
                    "double quotes",
                    static_cast<int>(*control)));
  }
  return file;
}

struct DocumentSpan {
  size_t begin = 0;
  size_t end = 0;
  bool is_empty = true;
};

/// Cuts the file at `---` and `...`, so that a mistake in one document spares the others. Those markers and
/// the directives are hidden in `masked`.
std::vector<DocumentSpan> split_documents(const std::shared_ptr<const SourceFile>& file,
                                          std::string& masked) {
  std::vector<DocumentSpan> spans;
  DocumentSpan current;
  bool has_marker = false;
  const auto finish = [&](size_t end) {
    current.end = end;
    if (has_marker || !current.is_empty) spans.push_back(current);
    if (spans.size() > 10'000U + (current.is_empty ? 1 : 0)) {
      fail_input({file, static_cast<uint32_t>(current.begin), 3},
                 "the file is past the limit of 10,000 documents");
    }
    current = {.begin = end};
  };
  for (size_t number = 1; number <= file->line_count(); ++number) {
    std::string_view line = file->line_text(number);
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    const size_t start = file->line_start(number);
    if (word == "---" || word == "...") {
      finish(start);
      has_marker = word == "---";
      masked.replace(start, 3, 3, ' ');
      line.remove_prefix(3);
    }
    line = trim(line);
    if (word.starts_with('%') && (line.starts_with("%YAML 1.") || line.starts_with("%TAG !"))) {
      masked[start] = '#';
    } else if (!line.empty() && line[0] != '#') {
      current.is_empty = false;
    }
  }
  finish(masked.size());
  while (!spans.empty() && spans.back().is_empty) spans.pop_back();
  return spans;
}

}  // namespace

const YamlNode::Entry* YamlNode::find(std::string_view key) const {
  const auto found =
      std::ranges::find(entries, key, [](const Entry& entry) -> auto& { return entry.key->text(); });
  return found == entries.end() ? nullptr : &*found;
}

void YamlSize::add(const YamlSize& more, const Location& where) {
  nodes += more.nodes;
  bytes += more.bytes;
  if (nodes > 2'000'000) {
    fail_input(where,
               "the file is past the limit of 2 million YAML nodes, with aliases and includes expanded",
               {"long data can go in a file of its own: {file: data.npy}"});
  }
  if (bytes > 2 * largest_yaml_file) {
    fail_input(where, "the file is past the limit of 32 MiB of text, with aliases and includes expanded");
  }
}

void check_nesting(size_t depth, const Location& where) {
  if (depth > 100) fail_input(where, "the YAML is nested deeper than the limit of 100 levels");
}

std::unique_ptr<const YamlFile> parse_yaml(std::string text, const std::filesystem::path& path,
                                           const YamlKeys& keys, Diagnostics& mistakes) {
  if (text.size() > largest_yaml_file) {
    fail_input(
        {}, fmt::format("'{}' is larger than the limit of {}", path.string(), byte_size(largest_yaml_file)));
  }
  const auto source = clean_source(std::move(text), path);
  std::string masked = source->text();
  auto file = std::make_unique<YamlFile>();
  file->folder = path.parent_path();
  for (const DocumentSpan& span : split_documents(source, masked)) {
    const YamlInput input{{source, std::string_view(source->text()).substr(0, span.end)},
                          span.begin,
                          masked,
                          keys,
                          *file,
                          mistakes};
    YamlDocument document{.where = input.place(span.begin, span.begin)};
    const size_t before = mistakes.failure_count();
    if (!span.is_empty) {
      document.root = mask_document(input) ? build_nodes(input) : nullptr;
      if (document.root != nullptr) document.where = document.root->where();
      if (document.root == nullptr)
        document.root = &file->nodes.emplace_back(YamlNode{.source = {{}, document.where}});
    }
    document.has_mistakes = mistakes.failure_count() != before;
    file->documents.push_back(std::move(document));
  }
  return file;
}

}  // namespace clpipe::core
