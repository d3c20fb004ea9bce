// A part of a table, which `skip` and `count` take from it as from one run of numbers.

#include <fmt/core.h>

#include "base/checked.hpp"
#include "base/text.hpp"
#include "data/convert.hpp"
#include "formats/codecs.hpp"
#include "formats/table.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

namespace clpipe::core {
namespace {

/// The numbers of a table in order, whatever the lengths of its lines.
class NumberRun {
 public:
  explicit NumberRun(const TableText& text) : text_(text) {
    const auto has_number = [&](Row row) {
      const Cells cells = cells_of(row, separator_of(row));
      return std::ranges::any_of(cells, is_number) || has_overflow(cells);
    };
    row_ = text.find_row(text.first_row(), has_number);
    has_header_ = row_.data() != text.first_row().data();
  }

  /// The next cell, or nothing at the end of the table.
  std::optional<std::string_view> next() {
    for (; next_cell_ == cells_.size(); row_ = text_.next_row(row_)) {
      if (row_.empty()) return std::nullopt;
      separator_ = separator_of(row_);
      refuse_decimal_comma();
      cells_ = cells_of(row_, separator_, std::move(cells_));
      next_cell_ = 0;
    }
    return cells_[next_cell_++];
  }

  /// Of the cell that `next` has just given.
  CellNumber number(std::string_view cell) const {
    CellNumber number(cell);
    if (cell.empty()) text_.fail(cell, "this cell is empty");
    if (!number.is_valid()) text_.fail(cell, quoted_cell(cell) + " is not a number");
    if (number.is_ambiguous && (number.mark == ',') != (separator_ == ';')) {
      text_.fail(
          cell, quoted_cell(cell) + " is ambiguous: its mark could start decimals or separate thousands",
          {"save the table without thousands separators; if these are decimals, a fourth one says so"});
    }
    return number;
  }

 private:
  char separator_of(Row row) const {
    const auto has = [&](char c) { return row.find(c) != Row::npos; };
    return text_.declared_separator().value_or(has(';') ? ';' : has(',') ? ',' : blank_separator);
  }

  /// For reals, a line such as `1,5` may be one number.
  void refuse_decimal_comma() const {
    const Type& type = *text_.request().type;
    if (separator_ != ',' || has_header_ || text_.declared_separator() || !type.is_scalar() ||
        !is_real(type.scalar()))
      return;
    if (const CellNumber whole(trim(row_)); whole.is_valid() && whole.mark == ',' && !whole.is_grouped) {
      text_.fail(row_, quoted_cell(row_) + " could be one number with a decimal comma, or two numbers",
                 {"for one, add the first line 'sep=;'", "for two, add the first line 'sep=,' or a header"});
    }
  }

  const TableText& text_;
  /// The row after the one that `cells_` came from.
  Row row_;
  Cells cells_;
  size_t next_cell_ = 0;
  char separator_ = blank_separator;
  bool has_header_ = false;
};

}  // namespace

StoredArray open_table_part(const FileRequest& request) {
  const TableText text(request);
  const Type& type = *request.type;
  const RecordLayout record = RecordLayout::packed(type);
  const size_t slots = record.scalars.size();
  const uint64_t skip = request.skip.value_or(0);
  const uint64_t end = request.count
                           ? checked_add(skip, checked_multiply(*request.count, slots).value_or(UINT64_MAX))
                                 .value_or(UINT64_MAX)
                           : UINT64_MAX;

  const auto records = std::make_shared<std::vector<std::byte>>();
  NumberRun run(text);
  uint64_t seen = 0;
  for (std::optional<std::string_view> cell; seen < end && (cell = run.next()); ++seen) {
    const CellNumber number = run.number(*cell);
    if (seen < skip) continue;
    const size_t slot = (seen - skip) % slots;
    if (slot == 0) records->resize(records->size() + record.size);
    const StoredScalar& stored = record.scalars[slot];
    if (!number.store(stored.scalar, &(*records)[records->size() - record.size + stored.offset]))
      text.fail(*cell, misfit_message(quoted_cell(*cell), stored.scalar));
  }

  if (seen < skip || (request.count && seen < end)) {
    fail_file(request,
              fmt::format("has {}, too few to skip {}{}", counted(seen, "number"), skip,
                          request.count ? fmt::format(" and read {} of {}",
                                                      counted(*request.count, "element"), type.name())
                                        : ""));
  }
  const size_t count = (seen - skip) / slots;
  if ((seen - skip) % slots != 0) {
    fail_file(request, fmt::format("has {} after the first {}, but each {} takes {}",
                                   counted(seen - skip, "number"), skip, type.name(), slots));
  }
  if (request.shape && request.shape->count() != count) {
    fail_file(request,
              fmt::format("gives {} here, but shape {} is needed", counted(count, "element"),
                          request.shape->to_string()),
              {"'count' says how many elements to read; without it, the rest of the table is read"});
  }
  return {type, request.shape.value_or(Shape{count}), record, [records](Range part, std::byte* out) {
            std::memcpy(out, records->data() + part.begin, part.size());
          }};
}

}  // namespace clpipe::core
