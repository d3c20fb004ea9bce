#include "data/table_marks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace clpipe::core {

void TableMarks::note(std::string_view cell, size_t column, const CellNumber& number) {
  if (column == columns_.size()) columns_.emplace_back();
  Use& use = number.mark() == '.' ? dot_ : comma_;
  if (number.mark() == 0) {
    columns_[column].has_bare |= cell.back() <= '9';
  } else if (number.mark_is_doubtful()) {
    if (use.doubtful.empty()) use.doubtful = cell;
    columns_[column].has_padded |= cell.back() == '0';
  } else {
    use.certain = true;
    use.grouped |= number.is_grouped();
  }
}

char TableMarks::settle(const TableText& text, char separator) const {
  if (dot_.grouped && !comma_.certain) return comma_.doubtful.empty() ? '\0' : ',';
  if (comma_.grouped && !dot_.certain) return dot_.doubtful.empty() ? '\0' : '.';

  const Type& type = *text.request().type;
  const bool uneven =
      std::ranges::any_of(columns_, [](Column each) { return each.has_bare && each.has_padded; });
  const bool dots_are_usual = separator != ';' && !(separator == '\t' && uneven) && comma_.doubtful.empty();
  const bool commas_are_usual = separator == ';' && (type.is_struct() || is_real(type.scalar()));
  const auto require_decimal = [&](const Use& use, const Use& other, bool usual) {
    if (use.doubtful.empty() || (!other.certain && (use.certain || usual))) return;
    text.fail(use.doubtful,
              fmt::format("{} is ambiguous: its mark could start decimals or separate thousands",
                          quoted_cell(use.doubtful)),
              {"save the table without thousands separators, and with one decimal mark throughout",
               "if these are decimals, a fourth one in this cell says so"});
  };
  require_decimal(dot_, comma_, dots_are_usual);
  require_decimal(comma_, dot_, commas_are_usual);
  return '\0';
}

}  // namespace clpipe::core
