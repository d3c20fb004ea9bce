#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/function_ref.hpp"

// Just enough of PTX, NVIDIA's assembly language, to take a module apart at its top level.

namespace clpipe::core {

/// One top-level statement. Its members are views of the parsed text.
struct PtxItem {
  /// A `directive` is a line such as `.version 8.0`, an `entry` is a kernel, and `unknown` is whatever fits
  /// no other kind.
  enum class Kind : uint8_t { directive, variable, function, entry, section, unknown };

  Kind kind = Kind::unknown;
  std::string_view name;
  std::string_view text;
  /// The text between the parentheses of a function or an entry, if it has them.
  std::optional<std::string_view> parameters;
  /// What the braces of a function, an entry or a section hold. A prototype has none.
  std::optional<std::string_view> body;

  /// Each parameter's declaration, such as `.param .u64 k_param_0`.
  std::vector<std::string_view> parameter_list() const;
};

/// Splits a module into its top-level statements. The caller must have removed the comments.
std::vector<PtxItem> parse_ptx(std::string_view code);

/// Calls `visit` for each name, register, number and instruction. A dot separates words, and is left out.
void for_each_ptx_word(std::string_view text, FunctionRef<void(std::string_view)> visit);
/// The name that a declaration of a parameter or a variable declares.
std::string_view declared_name(std::string_view declaration);
/// The size in bytes of a declaration such as `.param .u32 n` or `.param .align 4 .b8 s[40]`.
size_t declared_bytes(std::string_view declaration);

}  // namespace clpipe::core
