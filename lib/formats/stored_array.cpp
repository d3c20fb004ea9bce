#include "formats/stored_array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>
#include <utility>

#include "data/convert.hpp"

namespace clpipe::core {
namespace {

static_assert(std::endian::native == std::endian::little, "files are read as the host lays out memory");

/// Work on this many bytes at a time stays in the cache.
constexpr size_t record_block_bytes = size_t{128} << 10;

size_t records_per_block(size_t record_size) { return std::max<size_t>(record_block_bytes / record_size, 1); }

/// Moves bits, so that every NaN keeps its payload.
void copy_scalars(Scalar scalar, size_t count, const std::byte* from, size_t from_stride, std::byte* to,
                  size_t to_stride) {
  visit_scalar(scalar, [&](auto value) {
    for (size_t k = 0; k < count; ++k) std::memcpy(to + k * to_stride, from + k * from_stride, sizeof value);
  });
}

void reverse_scalars(Scalar scalar, size_t count, std::byte* first, size_t stride) {
  visit_scalar(scalar, [&](auto value) {
    for (size_t k = 0; k < count; ++k) std::reverse(first + k * stride, first + k * stride + sizeof value);
  });
}

std::vector<Range> padding_of(const Type& type) {
  std::vector<Range> gaps;
  size_t used = 0;
  for (const Slot& slot : type.slots()) {
    if (slot.offset > used) gaps.push_back({used, slot.offset});
    used = slot.offset + size_of(slot.scalar);
  }
  if (type.size() > used) gaps.push_back({used, type.size()});
  return gaps;
}

class ArrayFile final : public DataFile {
 public:
  ArrayFile(FileRequest request, StoredArray array)
      : request_(std::move(request)),
        array_(std::move(array)),
        padding_(padding_of(array_.type)),
        as_on_device_(array_.record == RecordLayout::as_on_device(array_.type)) {}

  const Type& type() const override { return array_.type; }
  const Shape& shape() const override { return array_.shape; }

  void read(Range positions, std::byte* out) const override {
    if (positions.empty()) return;
    if (as_on_device_) {
      array_.bytes(positions.scaled(array_.record.size), out);
    } else {
      convert(positions, out);
    }
    const size_t size = type().size();
    for (const Range gap : padding_) {
      for (size_t k = 0; k < positions.size(); ++k) std::memset(out + k * size + gap.begin, 0, gap.size());
    }
  }

 private:
  void convert(Range positions, std::byte* out) const {
    const size_t block = std::min(records_per_block(array_.record.size), positions.size());
    std::vector<std::byte> records(block * array_.record.size);
    std::vector<uint64_t> values(block);
    for (size_t at = positions.begin; at < positions.end; at += block) {
      const Range part{at, std::min(at + block, positions.end)};
      array_.bytes(part.scaled(array_.record.size), records.data());
      convert_block(part, records.data(), values.data(), out + (at - positions.begin) * type().size());
    }
  }

  void convert_block(Range part, std::byte* records, uint64_t* values, std::byte* out) const {
    const size_t stride = array_.record.size;
    // The search narrows to the first element with a misfit, whichever slot that is in.
    size_t count = part.size();
    std::string misfit;
    for (size_t k = 0; k < type().slots().size(); ++k) {
      const Slot& slot = type().slots()[k];
      const StoredScalar& stored = array_.record.scalars[k];
      std::byte* const from = records + stored.offset;
      if (stored.big_endian) reverse_scalars(stored.scalar, count, from, stride);
      if (stored.scalar == slot.scalar) {
        copy_scalars(slot.scalar, count, from, stride, out + slot.offset, type().size());
        continue;
      }
      const Kind kind = kind_of(stored.scalar);
      load_values(stored.scalar, from, stride, count, values);
      const size_t fitted = store_values(kind, values, count, slot.scalar, out + slot.offset, type().size());
      if (fitted == count) continue;
      count = fitted;
      misfit = fmt::format("at {}{}: {}", shape().coordinates(part.begin + fitted), slot.path,
                           misfit_message({kind, values[fitted]}, slot.scalar));
    }
    if (!misfit.empty()) fail_file(request_, misfit);
  }

  FileRequest request_;
  StoredArray array_;
  std::vector<Range> padding_;
  bool as_on_device_;
};

class DecodedBytes {
 public:
  DecodedBytes(size_t size, std::function<void(std::byte*)> decode)
      : size_(size), decode_(std::move(decode)) {}

  const std::byte* data() {
    const std::lock_guard lock(mutex_);
    if (decode_) {
      bytes_ = std::make_unique_for_overwrite<std::byte[]>(size_);
      decode_(bytes_.get());
      decode_ = nullptr;
    }
    return bytes_.get();
  }

 private:
  size_t size_;
  std::function<void(std::byte*)> decode_;
  std::unique_ptr<std::byte[]> bytes_;
  std::mutex mutex_;
};

}  // namespace

RecordLayout RecordLayout::as_on_device(const Type& type) {
  RecordLayout record{.size = type.size()};
  for (const Slot& slot : type.slots()) record.scalars.push_back({slot.offset, slot.scalar});
  return record;
}

RecordLayout RecordLayout::packed(const Type& type) {
  RecordLayout record;
  for (const Slot& slot : type.slots()) {
    record.scalars.push_back({record.size, slot.scalar});
    record.size += size_of(slot.scalar);
  }
  return record;
}

RecordLayout RecordLayout::of_lanes(Scalar scalar, size_t width, bool big_endian) {
  RecordLayout record = packed(Type(scalar, width));
  for (StoredScalar& lane : record.scalars) lane.big_endian = big_endian && size_of(scalar) > 1;
  return record;
}

ByteSource bytes_in_file(std::shared_ptr<const InputFile> file, Range bytes) {
  // A small file is closed at once, or a pipeline with thousands of them would run out of descriptors.
  if (bytes.size() <= record_block_bytes) {
    return decoded_bytes(bytes.size(), [&](std::byte* out) { file->read(bytes, out); });
  }
  return [file = std::move(file), first = bytes.begin](Range part, std::byte* out) {
    file->read({first + part.begin, first + part.end}, out);
  };
}

ByteSource decoded_bytes(size_t size, std::function<void(std::byte*)> decode) {
  constexpr size_t decoded_at_once = size_t{4} << 20;
  static_assert(decoded_at_once >= record_block_bytes);
  const auto decoded = std::make_shared<DecodedBytes>(size, std::move(decode));
  if (size <= decoded_at_once) decoded->data();
  return
      [decoded](Range part, std::byte* out) { std::memcpy(out, decoded->data() + part.begin, part.size()); };
}

std::unique_ptr<DataFile> make_data_file(const FileRequest& request, StoredArray array) {
  return std::make_unique<ArrayFile>(request, std::move(array));
}

void write_records(const Type& type, const RecordLayout& record, FunctionRef<void(ChunkSink)> produce,
                   ChunkSink out) {
  if (!type.has_padding() && record == RecordLayout::as_on_device(type)) {
    produce(out);
    return;
  }
  const size_t block = records_per_block(record.size);
  std::vector<std::byte> records(block * record.size);
  produce([&](std::span<const std::byte> elements) {
    const size_t total = elements.size() / type.size();
    for (size_t at = 0; at < total; at += block) {
      const size_t count = std::min(block, total - at);
      for (size_t k = 0; k < record.scalars.size(); ++k) {
        const StoredScalar& stored = record.scalars[k];
        std::byte* const to = records.data() + stored.offset;
        copy_scalars(stored.scalar, count, &elements[at * type.size() + type.slots()[k].offset], type.size(),
                     to, record.size);
        if (stored.big_endian) reverse_scalars(stored.scalar, count, to, record.size);
      }
      out(std::span(records).first(count * record.size));
    }
  });
}

}  // namespace clpipe::core
