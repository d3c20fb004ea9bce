#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ptx/ptx_module.hpp"

namespace clpipe::core {

/// One entry of DWARF debug information, with the attributes that describe types and signatures.
struct DebugEntry {
  /// DWARF's own numbers.
  enum class Tag : uint16_t {
    array = 0x01,
    class_type = 0x02,
    enumeration = 0x04,
    parameter = 0x05,
    member = 0x0d,
    pointer = 0x0f,
    reference = 0x10,
    structure = 0x13,
    type_alias = 0x16,
    union_type = 0x17,
    inheritance = 0x1c,
    subrange = 0x21,
    base_type = 0x24,
    const_type = 0x26,
    function = 0x2e,
    variable = 0x34,
    volatile_type = 0x35,
    restrict_type = 0x37,
  };
  enum class Encoding : uint8_t { none = 0, boolean = 2, real = 4, signed_integer = 5, signed_char = 6 };

  Tag tag{};
  std::string name;
  std::string linkage_name;
  /// The key of another entry, or 0.
  uint64_t type = 0;
  uint64_t size = 0;
  Encoding encoding = Encoding::none;
  /// The extent of a subrange.
  uint64_t count = 0;
  /// Where a member lies in its struct. A static one has no place.
  std::optional<uint64_t> offset;
  bool is_bit_field = false;
  std::vector<uint64_t> children;
};

/// The entries in the sections of a module that was compiled with `-G`, by their offsets. Information that
/// cannot be read is an error of Cause::unsupported.
std::map<uint64_t, DebugEntry> read_debug_info(const std::vector<PtxItem>& module);

}  // namespace clpipe::core
