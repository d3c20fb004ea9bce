#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/signature.hpp"

namespace clpipe::core {

/// What is kept on disk of one program. Drivers promise signatures and a log only when they build from
/// source.
struct ProgramRecord {
  /// With types resolved, and names still the compiler's.
  std::vector<Signature> signatures;
  std::string log;

  /// May be empty.
  std::string binary;
};

/// Part of every cache key. Raise it whenever an encoding below, or the meaning of what it holds, changes.
constexpr std::string_view record_format = "6";

std::string encode_record(ProgramRecord record);
std::optional<ProgramRecord> decode_record(std::string_view bytes);

}  // namespace clpipe::core
