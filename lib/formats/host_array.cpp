#include "formats/host_array.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "data/elements.hpp"
#include "formats/npy_header.hpp"
#include "formats/stored_array.hpp"

namespace clpipe::core {

HostArray HostArray::of(Number value) {
  const bool is_boolean = value.kind == Kind::boolean;
  const Scalar integer = is_boolean ? Scalar::u8 : value.kind == Kind::integer ? Scalar::i64 : Scalar::u64;
  const auto bits = std::make_shared<const uint64_t>(value.bits);
  return {value.kind == Kind::real ? Scalar::f64 : integer, Region::whole({}),
          reinterpret_cast<const std::byte*>(bits.get()), bits, is_boolean};
}

std::string HostArray::npy_header() const {
  const std::string header = make_npy_header(type, region.shape);
  return is_boolean ? replace_all(header, "|u1", "|b1") : header;
}

uint64_t HostArray::npy_size() const {
  return npy_header().size() + region.count() * RecordLayout::packed(type).size;
}

void HostArray::write_items(Range positions, ChunkSink out) const {
  if (positions.empty()) return;
  const size_t size = type.size();
  const auto produce = [&](ChunkSink sink) {
    if (region.is_contiguous()) {
      sink({data + (region.first + positions.begin) * size, positions.size() * size});
      return;
    }
    std::vector<std::byte> packed;
    for (size_t begin = positions.begin; begin < positions.end; begin += share_length(size)) {
      const Range share{begin, std::min(positions.end, begin + share_length(size))};
      packed.resize(share.size() * size);
      gather(data, region, share, size, packed.data());
      sink(packed);
    }
  };
  write_records(type, RecordLayout::packed(type), produce, out);
}

void HostArray::write_npy(ChunkSink out) const {
  const std::string header = npy_header();
  out(std::as_bytes(std::span(header)));
  write_items({0, region.count()}, out);
}

}  // namespace clpipe::core
