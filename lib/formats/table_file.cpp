#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/text.hpp"
#include "data/convert.hpp"
#include "formats/codecs.hpp"
#include "formats/table.hpp"

namespace clpipe::core {
namespace {

/// Turns rows into packed records.
class TableReader {
 public:
  TableReader(const TableText& text, const TableLayout& layout)
      : text_(text), layout_(layout), record_(RecordLayout::packed(*text.request().type)) {}

  std::vector<std::byte> read() {
    read_rows();
    thousands_ = find_thousands_separator();
    if (thousands_ != 0) read_rows();
    return std::move(records_);
  }

 private:
  /// What the cells show of the dot, or of the comma.
  struct MarkUse {
    /// Some cell surely has this decimal mark; one has the other mark between its thousands.
    bool is_decimal = false;
    bool is_grouped = false;
    /// The first cell such as `1.234`, in which this mark could be either.
    std::string_view ambiguous;
  };
  /// Whether a column has cells such as `12`, and such as `4.500`. No program writes reals both ways.
  struct ColumnStyle {
    bool has_bare = false;
    bool has_padded = false;
  };

  void read_rows() {
    records_.clear();
    slot_ = 0;
    size_t index = 0;
    for (Row row = layout_.first_row; !row.empty(); row = text_.next_row(row), ++index) {
      cells_ = cells_of(row, layout_.separator, std::move(cells_));
      if (layout_.numbered) check_row_number(row, index);
      if (cells_.empty()) fail_not_a_number(row.substr(0, 0));
      size_t column = 0;
      for (size_t k = layout_.numbered ? 1 : 0; k < cells_.size(); ++k) {
        if (column < layout_.columns.size() && layout_.columns[column] == k) {
          read_cell(cells_[k], styles_[column++]);
        } else if (!cells_[k].empty()) {
          fail_ragged(cells_[k]);
        }
      }
      if (column < layout_.columns.size()) fail_ragged(row.substr(row.size()));
    }
  }

  void read_cell(std::string_view cell, ColumnStyle& style) {
    CellNumber number(cell);
    if (number.is_ambiguous && number.mark == thousands_) std::erase(number.text, '.');
    // Growing with the cells that are really there keeps a long first row from claiming much memory.
    if (slot_ == 0) records_.resize(records_.size() + record_.size);
    const StoredScalar& stored = record_.scalars[slot_];
    if (!number.store(stored.scalar, &records_[records_.size() - record_.size + stored.offset])) {
      if (!number.is_valid()) fail_not_a_number(cell);
      text_.fail(cell, misfit_message(quoted_cell(cell), stored.scalar));
    }
    if (++slot_ == record_.scalars.size()) slot_ = 0;

    MarkUse& use = number.mark == '.' ? dot_ : comma_;
    if (number.is_ambiguous && use.ambiguous.empty()) use.ambiguous = cell;
    use.is_decimal |= number.mark != 0 && !number.is_ambiguous;
    use.is_grouped |= number.is_grouped;
    style.has_bare |= number.mark == 0 && cell.back() >= '0' && cell.back() <= '9';
    style.has_padded |= number.is_ambiguous && cell.back() == '0';
  }

  /// The mark that separates thousands in the ambiguous cells, or 0 if it starts decimals in all of them.
  /// A cell that the others do not settle is an input error.
  char find_thousands_separator() const {
    if (dot_.is_grouped && !comma_.is_decimal) return comma_.ambiguous.empty() ? '\0' : ',';
    if (comma_.is_grouped && !dot_.is_decimal) return dot_.ambiguous.empty() ? '\0' : '.';
    const auto require_decimal = [&](const MarkUse& use, const MarkUse& other, bool is_usual) {
      if (use.ambiguous.empty() || (!other.is_decimal && (use.is_decimal || is_usual))) return;
      text_.fail(
          use.ambiguous,
          quoted_cell(use.ambiguous) + " is ambiguous: its mark could start decimals or separate thousands",
          {"save the table without thousands separators, and with one decimal mark throughout",
           "if these are decimals, a fourth one in this cell says so"});
    };
    const Type& type = *text_.request().type;
    const char separator = layout_.separator;
    const bool uneven =
        std::ranges::any_of(styles_, [](auto each) { return each.has_bare && each.has_padded; });
    require_decimal(dot_, comma_,
                    separator != ';' && !(separator == '\t' && uneven) && comma_.ambiguous.empty());
    require_decimal(comma_, dot_, separator == ';' && (type.is_struct() || is_real(type.scalar())));
    return '\0';
  }

  void check_row_number(Row row, size_t index) {
    if (index == 0 && cells_[0] == "1") first_row_number_ = 1;
    if (!cells_.empty() && cells_[0] == std::to_string(first_row_number_ + index)) return;
    text_.fail(cells_.empty() ? row : cells_[0],
               "the first column has no name in the header, yet it does not just number the rows",
               {"name it if it holds values, or save the table without it (in pandas, index=False)"});
  }

  [[noreturn]] void fail_not_a_number(std::string_view cell) const {
    if (cell.empty()) text_.fail(cell, "this cell is empty", {"write 'nan' for a real that is missing"});
    const std::string message = quoted_cell(cell) + " is not a number";
    if (cell[0] >= 'A') text_.fail(cell, message, {"text may stand only above the numbers, or after '#'"});
    if (cell.find_first_of(" \t,;") == std::string_view::npos) text_.fail(cell, message);
    const std::string separator = layout_.separator == '\t' ? "tabs" : fmt::format("'{}'", layout_.separator);
    text_.fail(cell, message, {"this table's cells are separated by " + separator});
  }

  [[noreturn]] void fail_ragged(std::string_view place) const {
    const size_t values = cells_.size() - std::ranges::count(cells_, "") - (layout_.numbered ? 1 : 0);
    const size_t first_line = text_.line_of(layout_.first_row);
    if (values == layout_.columns.size()) {
      text_.fail(place, fmt::format("this column is empty on line {}", first_line));
    }
    text_.fail(place,
               fmt::format("this row has {}, but line {} has {}", counted(values, "value"), first_line,
                           layout_.columns.size()),
               {"each row needs a value in every column; a row that starts with '#' is passed over"});
  }

  const TableText& text_;
  const TableLayout& layout_;
  RecordLayout record_;
  std::vector<std::byte> records_;
  Cells cells_;
  size_t slot_ = 0;
  size_t first_row_number_ = 0;
  MarkUse dot_;
  MarkUse comma_;
  std::vector<ColumnStyle> styles_ = std::vector<ColumnStyle>(layout_.columns.size());
  char thousands_ = 0;
};

/// Whether a row of `width` elements is some of the last axes of `shape`. A flat shape takes any rows.
bool rows_follow(const Shape& shape, size_t width) {
  for (size_t axis = 0; axis < shape.rank; ++axis) {
    if (shape.stride(axis) == width) return true;
  }
  return shape.rank == 1 || shape.count() == width;
}

Shape table_shape(const FileRequest& request, size_t rows, size_t columns) {
  const Type& type = *request.type;
  const size_t slots = type.slots().size();
  const std::string found = fmt::format("has {} of {}", counted(rows, "row"), counted(columns, "value"));
  if (rows == 0 && (!request.shape || request.shape->count() > 0)) fail_file(request, "holds no numbers");
  if ((columns == 1 ? rows : columns) % slots != 0) {
    fail_file(request, fmt::format("{}, but each {} takes {}", found, type.name(), slots));
  }
  const size_t count = rows * columns / slots;
  const size_t width = std::max<size_t>(columns / slots, 1);
  if (!request.shape) return rows == 1 || width == 1 ? Shape{count} : Shape{rows, width};
  const Shape& shape = *request.shape;
  if (shape.count() == count && (count == 0 || rows_follow(shape, width))) return shape;
  const std::string wanted = fmt::format("shape {} of {}", shape.to_string(), type.name());
  if (shape.count() != count) {
    fail_file(request, fmt::format("{}, but {} takes {} in all", found, wanted, shape.count() * slots));
  }
  fail_file(request, fmt::format("{}, but {} has rows of {}", found, wanted, shape[shape.rank - 1] * slots));
}

}  // namespace

StoredArray open_table(const FileRequest& request) {
  const TableText text(request);
  const TableLayout layout = find_table_layout(text);
  const auto records = std::make_shared<const std::vector<std::byte>>(TableReader(text, layout).read());
  return {*request.type, table_shape(request, layout.rows, layout.columns.size()),
          RecordLayout::packed(*request.type), [records](Range part, std::byte* out) {
            std::memcpy(out, records->data() + part.begin, part.size());
          }};
}

char table_separator_for(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".tsv" ? '\t' : extension == ".txt" ? ' ' : ',';
}

void encode_table(const EncodeRequest& request) {
  constexpr size_t piece = size_t{64} << 10;
  const char separator = table_separator_for(request.path);
  const Type& type = request.type;
  const Shape& shape = request.shape;
  const size_t width = shape.rank < 2 || type.is_struct() ? 1 : shape[shape.rank - 1];
  std::string text;
  if (type.is_struct() && shape.count() > 0) {
    for (const Slot& slot : type.slots()) text += slot.path.substr(1) + separator;
    text.back() = '\n';
  }
  size_t written = 0;
  request.produce([&](std::span<const std::byte> elements) {
    for (size_t at = 0; at < elements.size(); at += type.size()) {
      for (const Slot& slot : type.slots()) {
        text += to_literal(load_value(slot.scalar, &elements[at + slot.offset]), slot.scalar);
        text += separator;
      }
      if (++written % width == 0) text.back() = '\n';
      if (text.size() < piece) continue;
      request.write(text);
      text.clear();
    }
  });
  request.write(text);
}

}  // namespace clpipe::core
