#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "data/table_number.hpp"
#include "data/table_text.hpp"

namespace clpipe::core {

/// Works out from a table's other cells what `1.234` and `1,234` mean in it.
class TableMarks {
 public:
  /// Takes each cell, row by row, with the number that it was parsed as.
  void note(std::string_view cell, size_t column, const CellNumber& number);

  /// The mark that separates thousands in doubtful cells, or 0 if it starts decimals in all of them.
  /// A cell that stays in doubt is an input error.
  char settle(const TableText& text, char separator) const;

 private:
  struct Use {
    /// Whether some cell surely has this decimal mark, and whether one has the other mark in its thousands.
    bool certain = false;
    bool grouped = false;
    /// The first cell in which this mark could be either.
    std::string_view doubtful;
  };
  /// No program writes both `12` and `4.500` in one column of reals: it keeps all zeroes or none.
  struct Column {
    bool has_bare = false;
    bool has_padded = false;
  };

  Use dot_;
  Use comma_;
  std::vector<Column> columns_;
};

}  // namespace clpipe::core
