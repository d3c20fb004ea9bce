#include "api/supplied_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "data/convert.hpp"

namespace clpipe::core {
namespace {

class SuppliedFile final : public DataFile {
 public:
  SuppliedFile(std::shared_ptr<const SuppliedValues> values, const FileRequest& request)
      : values_(std::move(values)), type_(request.type.value_or(values_->scalar)) {
    const size_t given = values_->bytes.size() / size_of(values_->scalar);
    const size_t each = type_.slots().size();
    shape_ = request.shape.value_or(Shape{given / each});
    if (given == shape_.count() * each) return;
    fail_input(request.where,
               fmt::format("the input for '{}' has {}, but {} of shape {} takes {}", values_->buffer,
                           counted(given, "value"), type_.name(), shape_.to_string(), shape_.count() * each));
  }

  const Type& type() const override { return type_; }
  const Shape& shape() const override { return shape_; }

  void read(Range positions, std::byte* out) const override {
    if (type_.has_padding()) std::memset(out, 0, positions.size() * type_.size());
    const size_t stride = type_.slots().size() * size_of(values_->scalar);
    const std::byte* from = values_->bytes.data() + positions.begin * stride;
    for (const Slot& slot : type_.slots()) {
      convert_values(values_->scalar, from, stride, slot.scalar, out + slot.offset, type_.size(),
                     positions.size(), values_->buffer);
      from += size_of(values_->scalar);
    }
  }

 private:
  std::shared_ptr<const SuppliedValues> values_;
  Type type_;
  Shape shape_;
};

}  // namespace

std::unique_ptr<DataFile> open_supplied(std::shared_ptr<const SuppliedValues> values,
                                        const FileRequest& request) {
  return std::make_unique<SuppliedFile>(std::move(values), request);
}

void convert_values(Scalar from_scalar, const std::byte* from, size_t from_stride, Scalar to_scalar,
                    std::byte* to, size_t to_stride, size_t count, const std::string& buffer) {
  std::array<uint64_t, 1024> block;
  const Kind kind = kind_of(from_scalar);
  for (size_t done = 0; done < count; done += block.size()) {
    const size_t length = std::min(block.size(), count - done);
    load_values(from_scalar, from + done * from_stride, from_stride, length, block.data());
    const size_t stored =
        store_values(kind, block.data(), length, to_scalar, to + done * to_stride, to_stride);
    if (stored < length)
      fail_input({}, fmt::format("'{}': {}", buffer, misfit_message({kind, block[stored]}, to_scalar)));
  }
}

}  // namespace clpipe::core
