#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.hpp"
#include "data/data_file.hpp"

namespace clpipe::core {

/// A line that holds something, without its comment and line end. It points into a TableText.
using Row = std::string_view;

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

  /// Whether there is a line between the two.
  static bool are_apart(Row upper, Row lower);
  size_t line_of(std::string_view part) const;
  /// An input error with a caret under `part` of the text.
  [[noreturn]] void fail(std::string_view part, std::string message,
                         std::vector<std::string> notes = {}) const;

 private:
  Row row_from(size_t offset) const;

  const FileRequest& request_;
  std::string text_;
  size_t start_ = 0;
  std::optional<char> declared_separator_;
};

/// Replaces `cells` by those of `row`, without blanks and quotes around them. Empty ones at the end of the
/// row are left out.
void split_cells(Row row, char separator, std::vector<std::string_view>& cells);

/// `'cell'` for a message, cut if it is long.
std::string quoted_cell(std::string_view cell);

}  // namespace clpipe::core
