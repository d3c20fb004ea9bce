#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace clpipe::core {

/// By a macro's name, what follows that name in each `#define` of it.
using MacroDefinitions = std::map<std::string, std::set<std::string>, std::less<>>;

/// Every text that the C preprocessor can make of `text`, whichever definition of each macro is in force, or
/// none. There is no answer if they are too many, or if a variadic macro is met.
std::optional<std::set<std::string>> possible_expansions(std::string_view text,
                                                         const MacroDefinitions& macros);

}  // namespace clpipe::core
