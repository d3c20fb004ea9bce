#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/signature.hpp"

namespace clpipe::core {

// These describe signatures to base/wire.hpp.

void fields(auto& visit, Slot& slot) {
  visit("offset", slot.offset);
  visit("scalar", slot.scalar);
  visit("path", slot.path);
}

void fields(auto& visit, Parameter& parameter) {
  std::string type = parameter.type ? parameter.type->name() : "";
  visit("type", type);
  if constexpr (requires { visit.template next<bool>(); }) parameter.type = Type::builtin(type);
  visit("name", parameter.name);
  visit("form", parameter.form);
  visit("type_name", parameter.type_name);
  visit("size", parameter.size);
  visit("access", parameter.access);
  visit("is_restrict", parameter.is_restrict);
  visit("is_atomic", parameter.is_atomic);
  visit("image_rank", parameter.image_rank);
  visit("image_kind", parameter.image_kind);
  visit("layout", parameter.layout);
  visit("is_extra", parameter.is_extra);
}

void fields(auto& visit, Signature& signature) {
  visit("name", signature.name);
  visit("parameters", signature.parameters);
  visit("required_local", signature.required_local);
  visit("language", signature.language);
  visit("unsupported", signature.unsupported);
}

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
constexpr std::string_view record_format = "8";

std::string encode_record(ProgramRecord record);
std::optional<ProgramRecord> decode_record(std::string_view bytes);

}  // namespace clpipe::core
