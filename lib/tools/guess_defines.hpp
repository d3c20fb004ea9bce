#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "source/program_spec.hpp"

namespace clpipe::core {

/// The name and text of a macro that would mend a compile error, if the name looks like one that a host is
/// meant to define, and not like a slip.
std::optional<std::pair<std::string, std::string>> guess_define(std::string_view error,
                                                                const ProgramSpec& spec);

}  // namespace clpipe::core
