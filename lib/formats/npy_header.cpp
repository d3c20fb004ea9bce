#include "formats/npy_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <limits>
#include <optional>

#include "base/checked.hpp"
#include "base/text.hpp"

namespace clpipe::core {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr size_t longest_npy_header = size_t{1} << 20;

/// NumPy's code for a scalar, such as `f4` for float.
std::string dtype_code(Scalar scalar) {
  return fmt::format("{}{}", is_real(scalar) ? 'f' : is_unsigned(scalar) ? 'u' : 'i', size_of(scalar));
}

/// An array's size in bytes. It is empty past 2^63, also where a zero among the extents hides that.
std::optional<size_t> bytes_of(const Extents& extents, size_t item_size) {
  std::optional<uint64_t> bound = item_size;
  for (const size_t extent : extents) {
    bound = checked_multiply(*bound, std::max<size_t>(extent, 1));
    if (!bound || *bound > std::numeric_limits<int64_t>::max()) return std::nullopt;
  }
  return product_of(extents) * item_size;
}

/// Reads the Python dictionary that describes the array.
class NpyHeaderParser {
 public:
  NpyHeaderParser(const FileRequest& request, std::string_view text) : request_(request), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    std::vector<std::string> keys;
    each_item("{", "}", [&] {
      keys.push_back(quoted());
      expect(":");
      if (keys.back() == "descr") {
        header.dtype = dtype(0);
      } else if (keys.back() == "shape") {
        header.extents = extents();
      } else {
        header.fortran_order = take("True");
        if (!header.fortran_order) expect("False");
      }
    });
    std::ranges::sort(keys);
    if (keys != std::vector<std::string>{"descr", "fortran_order", "shape"} || !trim(rest_).empty()) {
      damaged("'descr', 'fortran_order' and 'shape', once each");
    }
    if (header.dtype.size == 0) fail_file(request_, "holds items with no fields");
    return header;
  }

 private:
  [[noreturn]] void damaged(std::string_view expected) const {
    fail_file(request_, fmt::format("has a damaged .npy header: expected {}", expected));
  }

  bool sees(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.starts_with(token);
  }

  bool take(std::string_view token) {
    if (!sees(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) damaged(fmt::format("'{}' at '{}'", token, trim(rest_.substr(0, 20))));
  }

  void each_item(std::string_view open, std::string_view close, FunctionRef<void()> item) {
    expect(open);
    while (!take(close)) {
      item();
      if (!sees(close)) expect(",");
    }
  }

  std::string quoted() {
    constexpr size_t longest_name = 200;
    const std::string_view quote = sees("\"") ? "\"" : "'";
    expect(quote);
    const size_t length = rest_.find(quote);
    if (length > longest_name) damaged(fmt::format("a name of at most {} bytes", longest_name));
    std::string text(rest_.substr(0, length));
    rest_.remove_prefix(length + 1);
    return text;
  }

  Extents extents() {
    constexpr size_t most_axes = 64;
    Extents found;
    each_item("(", ")", [&] {
      const auto [end, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), found.emplace_back());
      if (error != std::errc() || found.size() > most_axes) damaged("a shape of counts below 2^64");
      rest_.remove_prefix(end - rest_.data());
      take("L");  // Python 2 marks its long integers.
    });
    return found;
  }

  Dtype dtype(size_t depth) {
    constexpr size_t deepest = 16;
    if (!sees("[")) return simple_dtype(quoted());
    if (depth == deepest) fail_file(request_, fmt::format("nests its fields more than {} deep", deepest));
    Dtype parent;
    each_item("[", "]", [&] { add_field(parent, depth); });
    return parent;
  }

  void add_field(Dtype& parent, size_t depth) {
    expect("(");
    std::string name;
    if (sees("(")) {
      each_item("(", ")", [&] { name = quoted(); });  // A title comes before the name.
    } else {
      name = quoted();
    }
    expect(",");
    Dtype field = name.empty() ? padding() : dtype(depth + 1);
    if (take(",") && sees("(")) field.extents = extents();
    take(",");
    expect(")");
    const std::optional<size_t> bytes = bytes_of(field.extents, field.size);
    if (bytes == 0)
      fail_file(request_, fmt::format("has the empty field '{}', which no struct can hold", name));
    if (!bytes || parent.size + *bytes > Type::largest_struct) {
      fail_file(request_,
                fmt::format("has items larger than the limit of {}", byte_size(Type::largest_struct)));
    }
    field.name = name;
    field.offset = parent.size;
    parent.size += *bytes;
    if (!name.empty()) parent.fields.push_back(std::move(field));
  }

  Dtype padding() {
    const std::string code = quoted();
    Dtype gap;
    if (!code.starts_with("|V")) damaged("a name for each field");
    std::from_chars(code.data() + 2, code.data() + code.size(), gap.size);
    return gap;
  }

  Dtype simple_dtype(const std::string& spelled) const {
    std::string code = spelled.substr(spelled.find_first_of("<>|=") == 0 ? 1 : 0);
    Dtype found{.complex = code == "c8" || code == "c16"};
    if (found.complex) code = code == "c8" ? "f4" : "f8";
    if (code == "b1" || code == "?") code = "u1";
    for (size_t k = 0; k <= static_cast<size_t>(Scalar::f64); ++k) {
      found.scalar = static_cast<Scalar>(k);
      if (code != dtype_code(found.scalar)) continue;
      found.size = size_of(found.scalar) * (found.complex ? 2 : 1);
      found.big_endian = spelled.starts_with('>') && size_of(found.scalar) > 1;
      return found;
    }
    fail_file(request_, fmt::format("holds values of NumPy's type '{}', which OpenCL lacks", spelled),
              {"convert the array with astype() to booleans, or to integers or reals of up to 64 bits"});
  }

  const FileRequest& request_;
  std::string_view rest_;
};

Range npy_dictionary_range(const FileRequest& request, const InputFile& file) {
  const std::string start = file.text({0, 12});
  if (start.starts_with("PK")) {
    fail_file(request, "is a .npz archive, not a .npy file", {"add 'format: npz'"});
  }
  if (!start.starts_with(npy_magic)) fail_file(request, start.empty() ? "is empty" : "is not a .npy file");
  if (start.size() < 12) fail_file(request, "is cut short inside its header");
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) {
    fail_file(request, fmt::format("has version {} of the .npy format; versions 1 to 3 are read", version));
  }
  const size_t length_size = version == 1 ? 2 : 4;
  size_t length = 0;
  std::memcpy(&length, &start[8], length_size);
  const Range text{8 + length_size, 8 + length_size + length};
  if (text.end > file.size()) fail_file(request, "is cut short inside its header");
  if (length > longest_npy_header) {
    fail_file(request,
              fmt::format("has a header larger than the limit of {}", byte_size(longest_npy_header)));
  }
  return text;
}

/// The Python tuple of `extents` and then the lanes of `type`.
std::string shape_tuple(Extents extents, const Type& type) {
  if (type.width() > 1) extents.push_back(type.width());
  const std::string list = to_string(extents);
  return fmt::format("({}{})", list.substr(1, list.size() - 2), extents.size() == 1 ? "," : "");
}

std::string descr_of(const Type& type) {
  if (!type.is_struct()) {
    return fmt::format("'{}{}'", size_of(type.scalar()) == 1 ? '|' : '<', dtype_code(type.scalar()));
  }
  std::vector<std::string> fields;
  for (const Field& field : type.fields()) {
    const std::string shape = shape_tuple(field.count ? Extents{*field.count} : Extents{}, field.type);
    fields.push_back(
        fmt::format("('{}', {}{})", field.name, descr_of(field.type), shape == "()" ? "" : ", " + shape));
  }
  return "[" + join(fields, ", ") + "]";
}

}  // namespace

std::string to_string(const Extents& extents) {
  std::vector<std::string> parts;
  for (const size_t extent : extents) parts.push_back(std::to_string(extent));
  return "[" + join(parts, ", ") + "]";
}

size_t product_of(const Extents& extents) {
  size_t product = 1;
  for (const size_t extent : extents) product *= extent;
  return product;
}

NpyHeader read_npy_header(const FileRequest& request, const InputFile& file) {
  const Range dictionary = npy_dictionary_range(request, file);
  NpyHeader header = NpyHeaderParser(request, file.text(dictionary)).parse();
  header.data = {dictionary.end, file.size()};
  const std::optional<size_t> needed = bytes_of(header.extents, header.dtype.size);
  if (needed == header.data.size()) return header;
  fail_file(request, fmt::format("is {}: its shape {} takes {}, and {} follow its header",
                                 !needed || *needed > header.data.size() ? "cut short" : "too long",
                                 to_string(header.extents),
                                 needed ? counted(*needed, "byte") : "over 2^63 bytes", header.data.size()));
}

std::string make_npy_header(const Type& type, const Shape& shape) {
  constexpr size_t alignment = 64;
  const Extents extents(shape.extents.begin(), shape.extents.begin() + shape.rank);
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", descr_of(type),
                                 shape_tuple(extents, type));
  const bool ascii = character_count(text) == text.size();
  const char version = !ascii ? 3 : text.size() + alignment > 0xffff ? 2 : 1;
  const size_t length_size = version == 1 ? 2 : 4;
  const size_t length = round_up(8 + length_size + text.size() + 1, alignment) - 8 - length_size;
  text.resize(length - 1, ' ');
  return std::string(npy_magic) + version + '\0' +
         std::string(reinterpret_cast<const char*>(&length), length_size) + text + '\n';
}

}  // namespace clpipe::core
