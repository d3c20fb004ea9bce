#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "data/table_text.hpp"

namespace clpipe::core {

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
