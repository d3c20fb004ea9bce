#include "data/table_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "data/table_number.hpp"

namespace clpipe::core {
namespace {

using Cells = std::vector<std::string_view>;

constexpr std::string_view decimal_digits = "0123456789";

bool is_ascii_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
bool holds(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

Cells cells_of(Row row, char separator) {
  Cells cells;
  split_cells(row, separator, cells);
  return cells;
}

Cells filled_cells_of(Row row, char separator) {
  Cells cells = cells_of(row, separator);
  std::erase(cells, "");
  return cells;
}

/// How many numbers `row` has, whatever separates them, or 0 if it has anything else.
size_t count_numbers(const TableText& text, Row row) {
  const char declared = text.declared_separator().value_or(',');
  std::string plain(row);
  std::ranges::replace_if(plain, [&](char c) { return c == declared || holds(",;\"", c); }, ' ');
  const Cells words = cells_of(plain, blank_separator);
  return std::ranges::all_of(words, is_number) ? words.size() : 0;
}

/// `0,1,2`, which is also how pandas names columns that have no names.
bool counts_from_zero(std::span<const std::string_view> cells) {
  for (size_t k = 0; k < cells.size(); ++k) {
    if (cells[k] != std::to_string(k)) return false;
  }
  return !cells.empty();
}

/// `,0,1,2` above a row that starts with 0.
bool is_default_pandas_header(const TableText& text, Row row) {
  if (!holds(",;\t", row[0])) return false;
  const Cells below = cells_of(text.next_row(row), row[0]);
  return counts_from_zero(cells_of(row.substr(1), row[0])) && !below.empty() && below[0] == "0";
}

/// The first row of numbers. With none, the last row, whose fault is then reported.
Row find_first_row(const TableText& text) {
  const auto numbers_from = [&](Row row) {
    while (!row.empty() && count_numbers(text, row) == 0) row = text.next_row(row);
    return row;
  };
  Row first = numbers_from(text.first_row());
  if (first.empty()) {
    for (Row row = text.first_row(); !row.empty(); row = text.next_row(row)) first = row;
    return first;
  }
  const Row second = text.next_row(first);
  if (is_default_pandas_header(text, first)) return second;
  if (count_numbers(text, first) > 1) return first;
  // One number above a header and wider rows is a title, such as a year.
  const Row later = numbers_from(second);
  return later.data() != second.data() && count_numbers(text, later) > 1 ? later : first;
}

char find_separator(const TableText& text, Row first) {
  bool tabs = false;
  bool commas = false;
  bool blanks = false;
  Cells cells;
  for (Row row = first; !row.empty(); row = text.next_row(row)) {
    if (holds(row, ';')) return ';';
    tabs = tabs || holds(row, '\t');
    commas = commas || holds(row, ',');
  }
  if (!tabs) return commas ? ',' : blank_separator;
  if (commas) {
    // Tabs may only pad the commas of `1,\t2`, or the commas may be the decimal marks of `1,5\t2`.
    split_cells(first, ',', cells);
    return std::ranges::any_of(cells, [](auto cell) { return holds(cell, '\t'); }) ? '\t' : ',';
  }
  // Tabs alone can leave a cell empty; mixed with blanks they only align.
  for (Row row = first; !row.empty() && !blanks; row = text.next_row(row)) {
    if (!holds(row, ' ')) continue;
    split_cells(row, '\t', cells);
    blanks = std::ranges::any_of(cells, [](auto cell) { return holds(cell, ' ') && !is_number(cell); });
  }
  return blanks ? blank_separator : '\t';
}

/// Not a number, but likelier a slip for one, or a missing one, than a name: `1.5x`, `O.5`, `$5`, `N/A`.
bool resembles_number(std::string_view cell) {
  constexpr std::array<std::string_view, 12> missing = {"na",      "n/a", "n.a.", "<na>", "null", "none",
                                                        "missing", "-",   "--",   "?",    "true", "false"};
  if (cell.starts_with('#') || std::ranges::count(missing, lower_case(cell)) > 0) return true;
  const bool wide_digit = cell >= "\uff10" && cell < "\uff1a";
  if (wide_digit) return true;
  const size_t digit = cell.find_first_of(decimal_digits);
  if (digit == std::string_view::npos || std::ranges::count_if(cell, is_ascii_letter) > 3) return false;
  if (holds(cell, '.') && is_number(cell.substr(1))) return true;
  // Names such as `x1` have letters before the digits, in any script. These are signs and currencies.
  constexpr std::array<std::string_view, 5> signs = {"\u2212", "\u2013", "\u20ac", "\u00a3", "\u00a5"};
  const std::string_view before = cell.substr(0, digit);
  return before.find_first_not_of("+-.,$'\"([{<>~=* ") == std::string_view::npos ||
         std::ranges::count(signs, before) > 0;
}

class LayoutFinder {
 public:
  explicit LayoutFinder(const TableText& text) : text_(text), request_(text.request()) {}

  TableLayout find() {
    layout_.first_row = find_first_row(text_);
    if (layout_.first_row.empty()) return layout_;
    layout_.separator = text_.declared_separator().value_or(find_separator(text_, layout_.first_row));
    for (Row row = layout_.first_row; !row.empty(); row = text_.next_row(row)) ++layout_.rows;
    first_ = cells_of(layout_.first_row, layout_.separator);
    find_columns();
    find_header();
    check_titles();
    if (!header_.empty()) use_header();
    check_lone_commas();
    check_thousands();
    check_numbered_columns();
    return layout_;
  }

 private:
  /// A margin of empty columns is passed over, and so are further tabs that align every row alike.
  void find_columns() {
    for (size_t k = 0; k < first_.size(); ++k) {
      const bool may_be_empty = layout_.rows > 1 && (layout_.columns.empty() || layout_.separator == '\t');
      if (!first_[k].empty() || !may_be_empty) layout_.columns.push_back(k);
    }
  }

  /// Whether the shape that is asked for takes just the numbers that were found.
  bool shape_agrees() const {
    return request_.shape &&
           request_.shape->count() * request_.type->slots().size() == layout_.rows * layout_.columns.size();
  }

  bool is_above_numbers(Row row) const { return row.data() < layout_.first_row.data(); }

  bool is_above_header(Row row) const { return !header_.empty() && row.data() < header_.data(); }

  /// The last row of names that is as wide as the numbers, or lacks a name only for the first column.
  void find_header() {
    for (Row row = text_.first_row(); is_above_numbers(row); row = text_.next_row(row)) {
      above_ = row;
      const Cells cells = cells_of(row, layout_.separator);
      const Cells names = filled_cells_of(row, layout_.separator);
      const size_t width = layout_.columns.size();
      const bool unnamed_first = cells.size() == width && names.size() + 1 == width && cells[0].empty();
      if (names.size() != width && !unnamed_first) continue;
      if (is_default_pandas_header(text_, row) || !could_be_numbers(names)) header_ = row;
    }
  }

  static bool could_be_numbers(const Cells& cells) {
    const size_t resembling = std::ranges::count_if(cells, resembles_number);
    return std::ranges::any_of(cells, is_number) || 2 * resembling > cells.size();
  }

  void check_titles() const {
    for (Row row = text_.first_row(); is_above_numbers(row); row = text_.next_row(row)) {
      if (row.data() == header_.data()) continue;
      const Cells cells = filled_cells_of(row, layout_.separator);
      if (cells.empty() && !is_above_header(row)) text_.fail(row, "this cell is empty");
      if (is_title(row, cells)) continue;
      const auto text = std::ranges::find_if_not(cells, is_number);
      text_.fail(text == cells.end() ? row : *text,
                 text == cells.end() ? "these numbers stand apart from the table, above a row of text"
                                     : fmt::format("{} is not a number", quoted_cell(*text)),
                 {"if this row is a title or a header, start it with '#'"});
    }
    check_header_width();
  }

  bool is_title(Row row, const Cells& cells) const {
    if (!could_be_numbers(cells)) return true;
    const size_t numbers = std::ranges::count_if(cells, is_number);
    const bool as_wide = cells.size() == layout_.columns.size();
    if (is_above_header(row)) return !as_wide || numbers < cells.size();
    const bool starts_with_word = !is_number(cells[0]) && !resembles_number(cells[0]);
    if (numbers > 0 && !starts_with_word) return false;
    if (shape_agrees()) return true;
    if (header_.empty() && starts_with_word && !as_wide && 2 * numbers <= cells.size()) return true;
    const Row second = text_.next_row(layout_.first_row);
    const bool double_spaced = !second.empty() && TableText::are_apart(layout_.first_row, second);
    return (starts_with_word || !as_wide) && !double_spaced &&
           TableText::are_apart(above_, layout_.first_row);
  }

  /// Names for more or fewer columns than there are betray empty cells, row names or decimal commas.
  void check_header_width() const {
    if (above_.empty() || !header_.empty() || layout_.separator == blank_separator || shape_agrees()) return;
    const Cells names = filled_cells_of(above_, layout_.separator);
    if (names.size() < 2 || TableText::are_apart(above_, layout_.first_row)) return;
    text_.fail(layout_.first_row,
               fmt::format("this row has {}, but the header on line {} names {}",
                           counted(layout_.columns.size(), "value"), text_.line_of(above_),
                           counted(names.size(), "column")),
               {"if that line is a title, start it with '#'"});
  }

  void use_header() {
    Cells names = filled_cells_of(header_, layout_.separator);
    layout_.numbered = names.size() < layout_.columns.size() && !shape_agrees();
    if (layout_.numbered) layout_.columns.erase(layout_.columns.begin());
    const Type& type = *request_.type;
    if (type.is_scalar() || names.size() != type.slots().size()) return;
    std::map<std::string, size_t> places;
    for (const Slot& slot : type.slots()) places.emplace(lower_case(slot.path.substr(1)), places.size());
    // A vector's header may hold one of x, y and z by chance, as in `t,x`.
    const auto known = [&](std::string_view name) { return places.contains(lower_case(name)); };
    if (!type.is_struct() && !std::ranges::all_of(names, known)) return;
    for (size_t k = 0; k < names.size(); ++k) {
      if (!known(names[k]) || places[lower_case(names[k])] == k) continue;
      text_.fail(names[k],
                 fmt::format("the column {} would be read into '{}' of {}", quoted_cell(names[k]),
                             type.slots()[k].path.substr(1), type.name()),
                 {"columns are read in order; reorder them to match the type"});
    }
  }

  /// `1,5` on every line is two columns of integers, or one column with decimal commas.
  void check_lone_commas() const {
    if (text_.declared_separator() || (layout_.separator != ',' && layout_.separator != ';')) return;
    if (layout_.separator == ',' && layout_.columns.size() == 2 && !header_.empty()) return;
    Row example;
    bool padded = false;
    for (Row row = layout_.first_row; !row.empty(); row = text_.next_row(row)) {
      std::string_view cell = trim(row);
      if (cell.ends_with(';')) cell.remove_suffix(1);
      const size_t comma = cell.find(',');
      if (holds(cell, '.') || cell.ends_with(',') || comma != cell.rfind(',') || !is_number(cell)) return;
      if (comma == std::string_view::npos) continue;
      padded = padded || (cell[comma + 1] == '0' && comma + 2 < cell.size());
      if (example.empty()) example = cell;
    }
    const Type& type = *request_.type;
    const bool two_likely = !type.is_scalar() || (!is_real(type.scalar()) && !padded);
    const bool one_asked = request_.shape && request_.shape->count() == layout_.rows && type.is_scalar();
    const bool settled = layout_.separator == ';' ? one_asked : !one_asked && (request_.shape || two_likely);
    if (example.empty() || settled) return;
    text_.fail(
        example,
        fmt::format("{} could be one number with a decimal comma, or two numbers", quoted_cell(example)),
        {"for one, add the first line 'sep=;'",
         "for two, add the first line 'sep=,' or a header, or give the memory its 'shape'"});
  }

  /// `1,050.5` on every line is two columns, but the zero in front of the second speaks for one.
  void check_thousands() const {
    if (text_.declared_separator() || layout_.separator != ',' || !header_.empty() || shape_agrees()) return;
    Row padded;
    for (Row row = layout_.first_row; !row.empty(); row = text_.next_row(row)) {
      const std::vector<std::string_view> groups = split(trim(row.substr(0, row.find('.'))), ',');
      const bool is_too_long = groups[0].size() > 3 + groups[0].find_first_not_of("+-");
      if (is_too_long || row.find(',', row.find('.')) != std::string_view::npos) return;
      for (const std::string_view group : std::span(groups).subspan(1)) {
        if (group.size() != 3 || group.find_first_not_of(decimal_digits) != std::string_view::npos) return;
        if (padded.empty() && group[0] == '0') padded = trim(row);
      }
    }
    if (padded.empty()) return;
    text_.fail(padded,
               fmt::format("{} could be one number with commas between its thousands, or several",
                           quoted_cell(padded)),
               {"for one, save the table without those commas",
                "for several, add the first line 'sep=,' or a header, or give the memory its 'shape'"});
  }

  void check_numbered_columns() const {
    if (!above_.empty() || request_.shape || first_.size() < 3 || !counts_from_zero(first_)) return;
    const Cells second = cells_of(text_.next_row(layout_.first_row), layout_.separator);
    if (second.empty() || !std::ranges::all_of(second, [](auto cell) { return holds(cell, '.'); })) return;
    text_.fail(layout_.first_row,
               "this row could be values, or the column numbers that pandas writes as a header",
               {"if it is a header, start it with '#'; if not, give the memory its 'shape'"});
  }

  const TableText& text_;
  const FileRequest& request_;
  TableLayout layout_;
  Cells first_;
  /// The last row above the numbers, and the header. Either may be missing.
  Row above_;
  Row header_;
};

}  // namespace

TableLayout find_table_layout(const TableText& text) { return LayoutFinder(text).find(); }

}  // namespace clpipe::core
