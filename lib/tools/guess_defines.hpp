#pragma once

#include <optional>
#include <string>
#include <utility>

#include "base/diagnostic.hpp"
#include "source/program_spec.hpp"

namespace clpipe::core {

/// A macro's name and its text.
using GuessedDefine = std::pair<std::string, std::string>;

/// A macro that would mend a compile error, if its name looks like one that a host is meant to define, and
/// not like a slip.
std::optional<GuessedDefine> guess_define(const Diagnostic& error, const ProgramSpec& spec);

}  // namespace clpipe::core
