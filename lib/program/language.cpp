#include "program/language.hpp"

#include <fmt/core.h>

#include <string_view>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

bool has_extension(const ProgramSpec::Piece& piece, std::string_view extension) {
  return !piece.text && lower_case(piece.path.extension().native()) == extension;
}

}  // namespace

const Language& language_of(const ProgramSpec& spec) {
  for (const ProgramSpec::Piece& piece : spec.pieces) {
    if (!has_extension(piece, ".spv")) continue;
    if (spec.pieces.size() == 1) return spirv_language();
    fail_input(piece.where, fmt::format("'{}' is a SPIR-V module, which cannot be joined with other files",
                                        piece.path.string()));
  }
  return opencl_c_language();
}

}  // namespace clpipe::core
