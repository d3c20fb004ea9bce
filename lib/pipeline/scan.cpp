#include "pipeline/scan.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "pipeline/scanner.hpp"

namespace clpipe::core {
namespace {

bool is_marker(std::string_view line, std::string_view marker) {
  return line.starts_with(marker) && (line.size() == 3 || line[3] == ' ' || line[3] == '\t');
}

/// Cuts the file at `---` and `...`, and blanks those and the directives, so that each part stands alone.
void split_documents(const std::shared_ptr<const SourceFile>& file, Scan& scan) {
  Scan::Document current{.is_empty = true};
  bool is_marked = false;
  const auto finish = [&](size_t end) {
    current.end = end;
    if (is_marked || !current.is_empty) scan.documents.push_back(current);
    if (scan.documents.size() > most_documents + (current.is_empty ? 1 : 0)) {
      fail_input({file, static_cast<uint32_t>(current.begin), 3},
                 "the file is past the limit of 10,000 documents");
    }
    current = {.begin = end, .is_empty = true};
  };
  for (size_t number = 1; number <= file->line_count(); ++number) {
    std::string_view line = file->line_text(number);
    const size_t start = file->line_start(number);
    if (is_marker(line, "---") || is_marker(line, "...")) {
      finish(start);
      is_marked = line[0] == '-';
      scan.masked.replace(start, 3, 3, ' ');
      line.remove_prefix(3);
    } else if (line.starts_with("%YAML ") || line.starts_with("%TAG ")) {
      scan.masked[start] = '#';
      continue;
    }
    line = trim(line);
    if (!line.empty() && line[0] != '#') current.is_empty = false;
  }
  finish(file->text().size());
  while (!scan.documents.empty() && scan.documents.back().is_empty) scan.documents.pop_back();
}

}  // namespace

Scan scan_yaml(const std::shared_ptr<const SourceFile>& file, Mistakes& mistakes) {
  Scan scan{.masked = file->text()};
  split_documents(file, scan);
  TrapScanner scanner(file, scan, mistakes);
  for (Scan::Document& document : scan.documents) scanner.scan(document);
  return scan;
}

void TrapScanner::scan(Scan::Document& document) {
  text_ = std::string_view(scan_.masked).substr(0, document.end);
  at_ = document.begin;
  levels_.clear();
  traps_.clear();
  awaits_value_ = true;
  key_ = {};
  try {
    while (next_line()) line();
  } catch (const Lost&) {
    document.parses = false;
  }
  document.has_mistakes = !traps_.empty();
  report();
}

/// One message a line, which shows the line with all of its traps mended.
void TrapScanner::report() {
  std::stable_sort(traps_.begin(), traps_.end(),
                   [](const Trap& a, const Trap& b) { return a.begin < b.begin; });
  for (auto trap = traps_.begin(); trap != traps_.end();) {
    const size_t end_of_line = line_end(trap->begin);
    const Trap& first = *trap;
    std::vector<Edit> edits;
    do {
      if (trap->edit) edits.push_back(*trap->edit);
      ++trap;
    } while (first.edit && trap != traps_.end() && trap->begin <= end_of_line && trap->edit);
    std::vector<std::string> notes;
    if (!edits.empty()) notes.push_back(mended_line(*file_, edits));
    if (!first.note.empty()) notes.push_back(first.note);
    mistakes_.error(place(first.begin, first.end), first.message, std::move(notes));
  }
}

size_t TrapScanner::skip_blanks(size_t offset) const {
  while (at(offset) == ' ' || at(offset) == '\t') ++offset;
  return offset;
}

size_t TrapScanner::line_end(size_t offset) const {
  const size_t number = file_->line_of(offset);
  return number < file_->line_count() ? std::min(file_->line_start(number + 1) - 1, text_.size())
                                      : text_.size();
}

size_t TrapScanner::column_of(size_t offset) const {
  return offset - file_->line_start(file_->line_of(offset));
}

size_t TrapScanner::next_content(size_t offset) const {
  while (offset < text_.size() && (is_space(offset) || at(offset) == '#')) {
    offset = at(offset) == '#' ? line_end(offset) : offset + 1;
  }
  return std::min(offset, text_.size());
}

bool TrapScanner::is_inside_block(size_t offset) const {
  return offset < text_.size() && (levels_.empty() || column_of(offset) > levels_.back().column);
}

size_t TrapScanner::word_end(size_t offset) const {
  const auto is_word = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  };
  while (is_word(at(offset))) ++offset;
  return offset;
}

size_t TrapScanner::name_end(size_t offset) const {
  return std::min(text_.find_first_of(" \t\n,[]{}", offset), text_.size());
}

std::string_view TrapScanner::spelled(size_t begin, size_t end) const {
  return std::string_view(file_->text()).substr(begin, end - begin);
}

Location TrapScanner::place(size_t begin, size_t end) const {
  return {file_, static_cast<uint32_t>(begin), static_cast<uint32_t>(end - begin)};
}

/// The parser may hold all of a document's tokens at once, so the limits are applied before it starts.
void TrapScanner::count_node(size_t depth) {
  ++weight_.nodes;
  const Location here = place(at_, at_ + 1);
  check_weight(weight_, here);
  check_nesting(depth, here);
}

void TrapScanner::mask(size_t begin, size_t end) {
  for (size_t offset = begin; offset < end; ++offset) {
    if (!is_space(offset)) scan_.masked[offset] = '_';
  }
}

void TrapScanner::spoil(size_t begin, size_t end) {
  mask(begin, end);
  scan_.spoiled.insert(begin);
}

void TrapScanner::give_up(Trap trap) {
  traps_.push_back(std::move(trap));
  throw Lost();
}

}  // namespace clpipe::core
