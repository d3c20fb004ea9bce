#include "formats/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "formats/input_file.hpp"

namespace clpipe::core {
namespace {

constexpr size_t largest_table = size_t{2} << 30;

bool is_table_blank(char c) { return c == ' ' || c == '\t'; }

/// `#N/A`, `#DIV/0!`, `#WERT!`, or the `####` of a narrow column beside numbers. Taking one for a comment
/// would drop a row unseen.
bool starts_with_spreadsheet_error(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t,;\""));
  if (word == "#NV" || word.starts_with("#N/")) return true;
  const std::string_view rest = text.substr(word.size());
  if (word.size() > 1 && word.find_first_not_of('#') == std::string_view::npos &&
      rest.find_first_of(",;") == 0) {
    return rest.find_first_of("0123456789") != std::string_view::npos;
  }
  const bool capitals = std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  return capitals && word.size() > 3 && (word.ends_with('!') || word.ends_with('?'));
}

std::string_view without_comment(std::string_view line) {
  for (size_t at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1)) {
    // A spreadsheet quotes a comment that holds its separator.
    const bool starts_word = at == 0 || is_table_blank(line[at - 1]) || (at == 1 && line[0] == '"');
    if (starts_word && !starts_with_spreadsheet_error(line.substr(at))) return line.substr(0, at);
  }
  return line;
}

/// A lone `""` is not empty: it is how a missing value is written in a table of one column.
bool is_empty_row(std::string_view line) {
  return line.find_first_not_of(" \t,;\"") == std::string_view::npos && line != "\"\"";
}

std::string_view trim_cell(std::string_view cell) {
  constexpr std::string_view no_break_space = "\u00a0";
  while (!cell.empty() && (is_table_blank(cell[0]) || cell.starts_with(no_break_space)))
    cell.remove_prefix(is_table_blank(cell[0]) ? 1 : no_break_space.size());
  while (!cell.empty() && (is_table_blank(cell.back()) || cell.ends_with(no_break_space)))
    cell.remove_suffix(is_table_blank(cell.back()) ? 1 : no_break_space.size());
  return cell;
}

std::string read_table_bytes(const FileRequest& request) {
  const InputFile file(request);
  if (file.size() > largest_table) {
    fail_file(request, fmt::format("is larger than the limit of {} for a table; save it as .npy",
                                   byte_size(largest_table)));
  }
  std::string text = file.text({0, file.size()});
  if (text.find('\0') != std::string::npos) {
    fail_file(request, "is not UTF-8 text: it holds zero bytes, as UTF-16 and binary files do",
              {"save it as UTF-8; in a spreadsheet, choose \"CSV UTF-8\""});
  }
  text.erase(0, text.size() - without_byte_order_mark(text).size());
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    const size_t end = std::min(text.find_first_not_of('\r', at), text.size());
    if (text[end] != '\n') std::fill(&text[at], &text[end], '\n');
    at = end;
  }
  return text;
}

}  // namespace

TableText::TableText(const FileRequest& request) : request_(request), text_(read_table_bytes(request)) {
  Row first = first_row();
  if (first.starts_with('"')) first.remove_prefix(1);
  if (first.size() > 4 && lower_case(first.substr(0, 4)) == "sep=") {
    declared_separator_ = first[4];
    start_ = first.data() + first.size() - text_.data();
  }
}

Row TableText::next_row(Row row) const {
  return row_from(text_.find('\n', row.data() + row.size() - text_.data()));
}

Row TableText::row_from(size_t offset) const {
  while (offset < text_.size()) {
    const size_t end = std::min(text_.find('\n', offset), text_.size());
    std::string_view line = std::string_view(text_).substr(offset, end - offset);
    while (line.ends_with('\r')) line.remove_suffix(1);
    line = without_comment(line);
    if (!is_empty_row(line)) return line;
    offset = end + 1;
  }
  return {};
}

bool TableText::are_apart(Row upper, Row lower) { return std::count(upper.data(), lower.data(), '\n') > 1; }

size_t TableText::line_of(std::string_view part) const {
  return 1 + std::count(text_.data(), part.data(), '\n');
}

void TableText::fail(std::string_view part, std::string message, std::vector<std::string> notes) const {
  const size_t offset = part.data() - text_.data();
  if (first_invalid_utf8(part) != std::string_view::npos)
    notes = {"this is not UTF-8; save the file as UTF-8"};
  if (request_.where.file) notes.push_back(fmt::format("the table is read at {}", request_.where.brief()));
  auto source =
      std::make_shared<const SourceFile>(request_.path.string(), text_.substr(0, text_.find('\n', offset)));
  fail_input({std::move(source), static_cast<uint32_t>(offset), static_cast<uint32_t>(part.size())},
             std::move(message), std::move(notes));
}

Cells cells_of(Row row, char separator, Cells cells) {
  cells.clear();
  const bool blanks = separator == blank_separator;
  for (size_t at = 0; at < row.size(); ++at) {
    const size_t start = at;
    for (bool in_quotes = false; at < row.size(); ++at) {
      if (row[at] == '"') in_quotes = !in_quotes;
      if (!in_quotes && (row[at] == separator || (blanks && row[at] == '\t'))) break;
    }
    std::string_view cell = trim_cell(row.substr(start, at - start));
    if (blanks && cell.empty()) continue;
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
      cell = trim_cell(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::string quoted_cell(std::string_view cell) {
  size_t shown = std::min<size_t>(cell.size(), 40);
  while (shown > 0 && shown < cell.size() && (cell[shown] & 0xc0) == 0x80) --shown;
  return fmt::format("'{}{}'", cell.substr(0, shown), shown < cell.size() ? "..." : "");
}

}  // namespace clpipe::core
