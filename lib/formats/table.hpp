#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/data_file.hpp"

namespace clpipe::core {

// The parts of the table reader. It splits text into rows and cells, finds where the numbers are, and reads
// each cell as a number.

/// A line that holds something, without its comment and line end. It points into a TableText.
using Row = std::string_view;
using Cells = std::vector<std::string_view>;

/// The separator that stands for any run of blanks and tabs.
constexpr char blank_separator = ' ';

/// A table's text, as rows that messages can point at.
class TableText {
 public:
  explicit TableText(const FileRequest& request);
  TableText(const TableText&) = delete;
  TableText& operator=(const TableText&) = delete;

  const FileRequest& request() const { return request_; }
  /// What a first line such as `sep=;` asks for.
  std::optional<char> declared_separator() const { return declared_separator_; }

  /// These pass over comments and empty rows, and give an empty view at the end.
  Row first_row() const { return row_from(start_); }
  Row next_row(Row row) const;
  /// The first row, from `row` on, that passes `test`.
  Row find_row(Row row, auto test) const {
    while (!row.empty() && !test(row)) row = next_row(row);
    return row;
  }

  /// Whether there is a line between the two.
  static bool are_apart(Row upper, Row lower);
  size_t line_of(std::string_view part) const;
  /// Throws an input error with a caret under `part` of the text.
  [[noreturn]] void fail(std::string_view part, std::string message,
                         std::vector<std::string> notes = {}) const;

 private:
  Row row_from(size_t offset) const;

  const FileRequest& request_;
  std::string text_;
  size_t start_ = 0;
  std::optional<char> declared_separator_;
};

/// The cells of `row`, without blanks and quotes around them, and without the empty ones at its end. The
/// memory of `cells` is reused.
Cells cells_of(Row row, char separator, Cells cells = {});

/// Puts a cell in quotes for a message, and shortens it if it is long.
std::string quoted_cell(std::string_view cell);

/// A table's cell, respelled for `strtod`: without thousands separators, and with a decimal dot and an `e`.
struct CellNumber {
  /// A single dot or comma is taken as the decimal mark.
  explicit CellNumber(std::string_view cell);

  bool is_valid() const;
  /// Says whether this is a number that fits. Integers are exact, and reals round to nearest.
  [[nodiscard]] bool store(Scalar scalar, std::byte* to) const;

  std::string text;
  /// `.` or `,`: the decimal mark that the cell has, or that its thousands separators imply. Else 0.
  char mark = 0;
  /// Whether that mark could as well separate thousands, as in `1.234` and `1,234`.
  bool is_ambiguous = false;
  /// Whether dots or commas surely separate its thousands, as in `1.234,5` and `1,234,567`.
  bool is_grouped = false;
};

inline bool is_number(std::string_view cell) { return CellNumber(cell).is_valid(); }

/// Whether these are numbers of which some were too wide for their column, as Fortran shows with asterisks.
bool has_overflow(Cells cells);

/// How many numbers `row` has between blanks, commas, semicolons or `separator`; 0 if it has anything else.
size_t count_numbers(Row row, std::optional<char> separator = {});

/// Where a table's numbers are.
struct TableLayout {
  char separator = blank_separator;
  Row first_row;
  size_t rows = 0;
  /// The cells of a row that hold values. The others are empty in every row, or number the rows.
  std::vector<size_t> columns;
  /// Whether each row starts with its own number, as pandas and R write it.
  bool numbered = false;
};

/// Finds the separator, and passes over titles and a header. Whatever could be read in two ways is an
/// input error. Only the first row of numbers is checked.
TableLayout find_table_layout(const TableText& text);

}  // namespace clpipe::core
