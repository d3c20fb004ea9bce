#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "formats/codecs.hpp"
#include "formats/npy_header.hpp"

namespace clpipe::core {
namespace {

bool is_plain(const Dtype& dtype) { return dtype.fields.empty() && !dtype.complex; }

Type own_type(const Dtype& dtype) {
  if (dtype.fields.empty()) return {dtype.scalar, dtype.complex ? size_t{2} : size_t{1}};
  std::vector<Field> fields;
  for (const Dtype& field : dtype.fields) {
    fields.push_back({field.name, own_type(field)});
    if (!field.extents.empty()) fields.back().count = product_of(field.extents);
  }
  return Type::make_struct(dtype.name.empty() ? "record" : dtype.name, std::move(fields));
}

Type type_to_read(const FileRequest& request, const Dtype& dtype) {
  // A type lists each of its scalars, so a header of a few bytes could otherwise ask for gigabytes.
  constexpr size_t largest_own_struct = size_t{16} << 10;
  if (request.type) return *request.type;
  if (dtype.size > largest_own_struct) {
    fail_file(request,
              fmt::format("has items of {}; declare their struct under 'types', and give it as the 'type'",
                          byte_size(dtype.size)));
  }
  return own_type(dtype);
}

/// Finds each slot of a type in the file's items. Fields go by name.
class DtypeMatcher {
 public:
  explicit DtypeMatcher(const FileRequest& request) : request_(request) {}

  RecordLayout match(const Dtype& dtype, const Type& type) {
    add(dtype, type, 0);
    return {dtype.size * items_for(dtype, type), std::move(scalars_)};
  }

  /// How many of the file's items make one element.
  static size_t items_for(const Dtype& dtype, const Type& type) { return is_plain(dtype) ? type.width() : 1; }

 private:
  void add(const Dtype& dtype, const Type& type, size_t offset) {
    if (type.is_struct() && !dtype.fields.empty()) {
      add_struct(dtype, type, offset);
    } else if (!dtype.fields.empty()) {
      add_named_lanes(dtype, type, offset);
    } else if (dtype.complex && type.is_struct()) {
      add_complex_struct(dtype, type, offset);
    } else if (type.is_struct() || (dtype.complex && type.width() != 2)) {
      mismatch(dtype, type);
    } else {
      for (size_t lane = 0; lane < type.width(); ++lane) {
        scalars_.push_back({offset + lane * size_of(dtype.scalar), dtype.scalar, dtype.big_endian});
      }
    }
  }

  void add_struct(const Dtype& dtype, const Type& type, size_t offset) {
    std::map<std::string_view, const Dtype*> unused;
    for (const Dtype& stored : dtype.fields) unused.emplace(stored.name, &stored);
    if (dtype.fields.size() != type.fields().size()) mismatch(dtype, type);
    for (const Field& field : type.fields()) {
      const auto found = unused.extract(field.name);
      if (found.empty()) mismatch(dtype, type);
      add_field(*found.mapped(), field, offset + found.mapped()->offset);
    }
  }

  /// The real part comes first, unless the fields' names say otherwise, as `im` and `re` do.
  void add_complex_struct(const Dtype& dtype, const Type& type, size_t offset) {
    const std::vector<Slot>& parts = type.slots();
    if (parts.size() != 2 || !is_real(parts[0].scalar) || !is_real(parts[1].scalar)) mismatch(dtype, type);
    add(dtype, Type(dtype.scalar, 2), offset);
    if (lower_case(parts[0].path).starts_with(".im") && lower_case(parts[1].path).starts_with(".re"))
      std::iter_swap(scalars_.end() - 2, scalars_.end() - 1);
  }

  void add_field(const Dtype& stored, const Field& field, size_t offset) {
    const size_t count = field.count.value_or(1);
    const size_t items = items_for(stored, field.type);
    const bool lanes_last = items == 1 || stored.extents.size() < 2 || stored.extents.back() == items;
    if (product_of(stored.extents) != count * items || !lanes_last) {
      fail_file(request_, fmt::format("gives the field '{}' the shape {}, but its type is {}{}", field.name,
                                      to_string(stored.extents), field.type.name(),
                                      field.count ? fmt::format("[{}]", count) : ""));
    }
    for (size_t k = 0; k < count; ++k) add(stored, field.type, offset + k * items * stored.size);
  }

  /// pyopencl stores a vector as the fields s0, s1 and so on, and then padding0 if it is 3 wide.
  void add_named_lanes(const Dtype& dtype, const Type& type, size_t offset) {
    const size_t lanes = dtype.fields.size() - (dtype.fields.back().name == "padding0" ? 1 : 0);
    if (lanes != type.width()) mismatch(dtype, type);
    for (size_t lane = 0; lane < lanes; ++lane) {
      const Dtype& stored = dtype.fields[lane];
      const bool named =
          stored.name == fmt::format("s{}", lane) || "." + stored.name == type.slots()[lane].path;
      if (!named || !is_plain(stored) || !stored.extents.empty()) mismatch(dtype, type);
      add(stored, type.scalar(), offset + stored.offset);
    }
  }

  template <class Fields>
  static std::string field_list(const Fields& fields) {
    std::vector<std::string> names;
    for (const auto& field : fields) names.push_back(field.name);
    return "the fields " + join(names, ", ");
  }

  [[noreturn]] void mismatch(const Dtype& dtype, const Type& type) const {
    const std::string found = dtype.complex ? "complex numbers, which take 2 lanes or a struct of two reals"
                              : dtype.fields.empty() ? "plain numbers"
                                                     : field_list(dtype.fields);
    fail_file(request_,
              fmt::format("holds {}{}, but {} {}", found,
                          dtype.name.empty() ? "" : fmt::format(" in '{}'", dtype.name), type.name(),
                          type.is_struct() ? "has " + field_list(type.fields()) : "is asked for"));
  }

  const FileRequest& request_;
  std::vector<StoredScalar> scalars_;
};

/// The extents of the elements, where each takes `lanes` items.
Extents element_extents(const FileRequest& request, Extents extents, size_t lanes) {
  if (extents.empty()) extents = {1};
  if (lanes == 1) return extents;
  if (extents.size() == 1 && extents[0] % lanes == 0) return {extents[0] / lanes};
  if (extents.back() != lanes) {
    fail_file(request, fmt::format("has the shape {}, but {} needs a last axis of {} for its lanes",
                                   to_string(extents), request.type->name(), lanes));
  }
  extents.pop_back();
  return extents;
}

/// Whether each extent of `merged` is the product of some neighbours in `extents`, in order. Neither has a 1.
bool merges_axes(const Extents& extents, const Extents& merged) {
  size_t next = 0;
  for (const size_t wanted : merged) {
    if (next == extents.size()) return false;
    size_t product = extents[next++];
    while (product < wanted && next < extents.size()) product *= extents[next++];
    if (product != wanted) return false;
  }
  return next == extents.size();
}

Shape shape_to_read(const FileRequest& request, const Extents& stored, size_t lanes) {
  const Extents found = element_extents(request, stored, lanes);
  if (request.shape) {
    const Shape& shape = *request.shape;
    Extents wanted(shape.extents.begin(), shape.extents.begin() + shape.rank);
    const Extents squeezed = without_ones(found);
    if (squeezed == without_ones(wanted) || squeezed == Extents{shape.count()}) return shape;
    if (request.may_flatten && shape.rank == 1 && product_of(found) == shape.count()) return shape;
    if (stored.size() > max_rank && merges_axes(squeezed, without_ones(wanted))) return shape;
    if (lanes > 1) wanted.push_back(lanes);
    std::vector<std::string> notes;
    if (product_of(found) == shape.count()) {
      notes.emplace_back(request.path.empty()
                             ? "the counts agree: use the array's shape, or give it reshaped or flat"
                             : "the counts agree: use the file's shape, or save the array reshaped or flat");
    }
    fail_file(request,
              fmt::format("has the shape {}, but {} is needed", to_string(stored), to_string(wanted)), notes);
  }
  if (found.size() > max_rank) {
    fail_file(request,
              fmt::format("has the shape {}, but memory has at most {} axes", to_string(stored), max_rank),
              {"give a 'shape' that merges neighbouring axes, or a vector 'type', which takes the last axis "
               "as its lanes"});
  }
  Shape shape;
  for (const size_t extent : found) shape.push_back(extent);
  return shape;
}

/// Reads items whose first axis is fastest, and writes them with the last axis fastest.
void read_transposed(const InputFile& file, Range data, const Extents& extents, size_t item, std::byte* out) {
  Extents strides(extents.size(), item);
  for (size_t axis = extents.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * extents[axis];
  Extents place(extents.size());
  size_t to = 0;
  const size_t block = std::max<size_t>((size_t{1} << 20) / item, 1) * item;
  for (size_t at = data.begin; at < data.end; at += block) {
    const std::string items = file.text({at, std::min(at + block, data.end)});
    for (size_t from = 0; from < items.size(); from += item) {
      std::memcpy(out + to, &items[from], item);
      for (size_t axis = 0; axis < extents.size(); ++axis) {
        to += strides[axis];
        if (++place[axis] < extents[axis]) break;
        to -= strides[axis] * std::exchange(place[axis], 0);
      }
    }
  }
}

}  // namespace

StoredArray open_npy(const FileRequest& request, const std::shared_ptr<const InputFile>& file) {
  const NpyHeader header = read_npy_header(request, *file);
  StoredArray array{.type = type_to_read(request, header.dtype)};
  array.record = DtypeMatcher(request).match(header.dtype, array.type);
  array.shape = shape_to_read(request, header.extents, DtypeMatcher::items_for(header.dtype, array.type));
  const Extents extents = without_ones(header.extents);
  if (header.fortran_order && extents.size() > 1) {
    array.bytes = decoded_bytes(header.data.size(), [file, header, extents](std::byte* out) {
      read_transposed(*file, header.data, extents, header.dtype.size, out);
    });
  } else {
    array.bytes = bytes_in_file(file, header.data);
  }
  return array;
}

void encode_npy(const EncodeRequest& request) {
  request.write(make_npy_header(request.type, request.shape));
  write_records(request.type, RecordLayout::packed(request.type), request.produce, request.out);
}

}  // namespace clpipe::core
