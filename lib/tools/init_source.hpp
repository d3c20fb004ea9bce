#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "program/cache.hpp"

namespace clpipe::core {

// What `init` reads from a source's own words, where the compiler has no way to tell it. Each is a guess.

/// How many dimensions the kernel's body asks about, from 1 to 3.
size_t dimensions_used(const ProgramSource& source, const std::string& kernel);
/// Whether the kernel's body holds the word.
bool kernel_mentions(const ProgramSource& source, const std::string& kernel, std::string_view word);

/// How far into a buffer a kernel's items seem to reach.
enum class BufferReach : uint8_t {
  own_element,  ///< Every subscript is the item's id.
  unknown,
  rows,  ///< A subscript has a product.
};
BufferReach buffer_reach(const ProgramSource& source, const std::string& kernel,
                         const std::string& parameter);

/// The struct of `parameter`, if its declaration is plain and the compiler agrees with that reading of it.
std::optional<Type> declared_struct(BuiltProgram& program, const Parameter& parameter);

}  // namespace clpipe::core
