#pragma once

#include <string_view>
#include <vector>

#include "source/gathered.hpp"
#include "source/program_spec.hpp"

namespace clpipe::core {

/// The names that a source's conditional directives test, directly or through macros, and that neither it nor
/// `spec` defines. Each is listed once. Groups that the preprocessor surely skips, as under `#if 0`, do not
/// count. An incomplete source gives none, since a header that was not read may define anything.
std::vector<GatheredSource::UndefinedTest> find_undefined_tests(const GatheredSource& source,
                                                                const ProgramSpec& spec);

/// Whether the source seems to declare a parameter or variable of this name, as in `int name`.
bool declares_name(const GatheredSource& source, std::string_view name);

}  // namespace clpipe::core
