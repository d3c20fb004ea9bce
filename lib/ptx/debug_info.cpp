#include "ptx/debug_info.hpp"

#include "base/diagnostic.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

namespace clpipe::core {
namespace {

[[noreturn]] void cannot_read_debug_info() {
  fail_unsupported({}, "this NVRTC describes kernels in a form that clpipe does not know");
}

/// A section is lines such as `.b8 1,2,3` and `.b64 label`. A label counts as 0.
std::vector<uint8_t> section_bytes(const std::vector<PtxItem>& module, std::string_view name) {
  std::vector<uint8_t> bytes;
  for (const PtxItem& item : module) {
    if (item.kind != PtxItem::Kind::section || item.name != name) continue;
    for (std::string_view line : split(item.body.value_or(""), '\n')) {
      line = trim(line);
      if (!line.starts_with(".b")) continue;
      const size_t gap = std::min(line.find_first_of(" \t"), line.size());
      const size_t width = declared_bytes(line.substr(0, gap));
      for (std::string_view number : split(line.substr(gap), ',')) {
        number = trim(number);
        int64_t value = 0;
        std::from_chars(number.data(), number.data() + number.size(), value);
        for (size_t k = 0; k < width; ++k) bytes.push_back(static_cast<uint8_t>(value >> (8 * k)));
      }
    }
  }
  return bytes;
}

class DwarfCursor {
 public:
  explicit DwarfCursor(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  size_t position() const { return position_; }
  bool is_at_end() const { return position_ == bytes_.size(); }

  std::span<const uint8_t> take(size_t count) {
    if (count > bytes_.size() - position_) cannot_read_debug_info();
    return bytes_.subspan(std::exchange(position_, position_ + count), count);
  }

  uint64_t fixed(size_t width) {
    uint64_t value = 0;
    for (size_t k = 0; k < width; ++k) value |= uint64_t{take(1)[0]} << (8 * k);
    return value;
  }

  uint64_t leb128() {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const uint64_t byte = fixed(1);
      value |= (byte & 0x7f) << shift % 64;
      if (byte < 0x80) return value;
    }
  }

  std::string text() {
    std::string taken;
    while (const uint64_t byte = fixed(1)) taken += static_cast<char>(byte);
    return taken;
  }

 private:
  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
};

struct Abbreviation {
  DebugEntry::Tag tag{};
  bool has_children = false;
  /// Each attribute, and its form.
  std::vector<std::pair<uint64_t, uint64_t>> attributes;
};

std::map<uint64_t, Abbreviation> read_abbreviations(DwarfCursor cursor) {
  std::map<uint64_t, Abbreviation> table;
  while (const uint64_t code = cursor.is_at_end() ? 0 : cursor.leb128()) {
    Abbreviation& added = table[code] = {static_cast<DebugEntry::Tag>(cursor.leb128()), cursor.fixed(1) != 0};
    while (true) {
      const std::pair<uint64_t, uint64_t> attribute{cursor.leb128(), cursor.leb128()};
      if (attribute.first == 0) break;
      added.attributes.push_back(attribute);
    }
  }
  return table;
}

struct AttributeValue {
  uint64_t number = 0;
  std::string text;
  std::span<const uint8_t> block;
};

/// The forms of DWARF 2, for a module of one compilation unit.
AttributeValue read_form(uint64_t form, DwarfCursor& cursor) {
  enum : uint8_t {
    address = 1,
    block2 = 3,
    block4,
    data2,
    data4,
    data8,
    string,
    block,
    block1,
    data1,
    flag,
    signed_data,
    unsigned_data = 15,
    reference4 = 19
  };
  switch (form) {
    case data1:
    case flag: return {cursor.fixed(1)};
    case data2: return {cursor.fixed(2)};
    case data4:
    case reference4: return {cursor.fixed(4)};
    case data8:
    case address: return {cursor.fixed(8)};
    case signed_data:
    case unsigned_data: return {cursor.leb128()};
    case string: return {.text = cursor.text()};
    case block1: return {.block = cursor.take(cursor.fixed(1))};
    case block2: return {.block = cursor.take(cursor.fixed(2))};
    case block4: return {.block = cursor.take(cursor.fixed(4))};
    case block: return {.block = cursor.take(cursor.leb128())};
    default: cannot_read_debug_info();
  }
}

void set_attribute(DebugEntry& entry, uint64_t attribute, AttributeValue value) {
  enum : uint16_t {
    name = 0x03,
    byte_size = 0x0b,
    bit_size = 0x0d,
    upper_bound = 0x2f,
    count = 0x37,
    member_location = 0x38,
    encoding = 0x3e,
    type = 0x49,
    linkage_name = 0x2007
  };
  if (attribute == name)
    entry.name = std::move(value.text);
  else if (attribute == linkage_name)
    entry.linkage_name = std::move(value.text);
  else if (attribute == byte_size)
    entry.size = value.number;
  else if (attribute == bit_size)
    entry.is_bit_field = true;
  else if (attribute == upper_bound)
    entry.count = value.number + 1;
  else if (attribute == count)
    entry.count = value.number;
  else if (attribute == encoding)
    entry.encoding = static_cast<DebugEntry::Encoding>(value.number);
  else if (attribute == type)
    entry.type = value.number;
  // A location is a number, or one operation that adds that number.
  else if (attribute == member_location)
    entry.offset = value.block.empty() ? value.number : DwarfCursor(value.block.subspan(1)).leb128();
}

}  // namespace

std::map<uint64_t, DebugEntry> read_debug_info(const std::vector<PtxItem>& module) {
  constexpr size_t header_bytes = 11;
  const std::vector<uint8_t> abbreviation_bytes = section_bytes(module, ".debug_abbrev");
  const std::map<uint64_t, Abbreviation> abbreviations = read_abbreviations(DwarfCursor(abbreviation_bytes));
  const std::vector<uint8_t> bytes = section_bytes(module, ".debug_info");
  std::map<uint64_t, DebugEntry> entries;
  std::vector<DebugEntry*> parents;
  DwarfCursor cursor(bytes);
  if (!bytes.empty()) cursor.take(header_bytes);
  while (!cursor.is_at_end()) {
    const size_t key = cursor.position();
    const uint64_t code = cursor.leb128();
    if (code == 0) {
      if (!parents.empty()) parents.pop_back();
      continue;
    }
    const auto abbreviation = abbreviations.find(code);
    if (abbreviation == abbreviations.end()) cannot_read_debug_info();
    DebugEntry& entry = entries[key] = {abbreviation->second.tag};
    for (const auto& [attribute, form] : abbreviation->second.attributes)
      set_attribute(entry, attribute, read_form(form, cursor));
    if (!parents.empty()) parents.back()->children.push_back(key);
    if (abbreviation->second.has_children) parents.push_back(&entry);
  }
  return entries;
}

}  // namespace clpipe::core
