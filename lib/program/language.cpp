#include "program/language.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <string_view>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "source/c_text.hpp"
#include "source/source_unit.hpp"

namespace clpipe::core {
namespace {

bool has_extension(const ProgramSpec::Piece& piece, std::string_view extension) {
  return !piece.text && lower_case(piece.path.extension().native()) == extension;
}

bool declares_opencl_kernels(const ProgramSpec::Piece& piece) {
  std::string code;
  // Reading a pipe here would leave nothing for the compiler.
  if (std::error_code missing; !piece.text && std::filesystem::is_regular_file(piece.path, missing))
    Diagnostics().attempt([&] { code = SourceUnit::from_file(piece.path, {}).code(); });
  for (size_t at = find_word(code, "kernel"); at != std::string::npos;
       at = find_word(code, "kernel", at + 1)) {
    const std::string_view next =
        leading_word(trim(std::string_view(code).substr(at + std::strlen("kernel"))));
    if (next == "void" || next == "__attribute__") return true;
  }
  return has_word(code, "__kernel");
}

}  // namespace

bool has_cuda_extension(std::string_view path) {
  const std::string lower = lower_case(path);
  return lower.ends_with(".cu") || lower.ends_with(".cuh");
}

SourceLanguage source_language_of(const ProgramSpec& spec) {
  if (spec.language) return *spec.language;
  const auto is_named_cuda = [](const ProgramSpec::Piece& piece) {
    return !piece.text && has_cuda_extension(piece.path.native());
  };
  const bool is_cuda = std::ranges::any_of(spec.pieces, is_named_cuda) &&
                       std::ranges::none_of(spec.pieces, declares_opencl_kernels);
  return is_cuda ? SourceLanguage::cuda : SourceLanguage::opencl;
}

const Language& language_of(const ProgramSpec& spec) {
  for (const ProgramSpec::Piece& piece : spec.pieces) {
    if (!has_extension(piece, ".spv")) continue;
    if (spec.pieces.size() == 1) return spirv_language();
    fail_input(piece.where, fmt::format("'{}' is a SPIR-V module, which cannot be joined with other files",
                                        piece.path.string()));
  }
  return source_language_of(spec) == SourceLanguage::cuda ? cuda_cpp_language() : opencl_c_language();
}

}  // namespace clpipe::core
