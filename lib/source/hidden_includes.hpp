#pragma once

#include "source/gathered.hpp"

#include <optional>
#include <string>

namespace clpipe::core {

/// Which file `#include NAME` reads is up to the preprocessor. But NAME has only so many definitions, so
/// there are only so many files that it can be. This gives a digest of all of them and of what they include,
/// by which the program can be cached; or nothing, if the source may read yet other files or the clock.
/// `prelude` is the text in front of the source.
std::optional<std::string> digest_hidden_files(const GatheredSource& source, const std::string& prelude);

}  // namespace clpipe::core
