#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <variant>

#include "pipeline/model.hpp"

namespace clpipe::core {

/// What a sweep axis or `-p` names, which decides how its values are read.
enum class Settable : uint8_t { number, text_param, define, type };

/// `seed` too. Where a param and a define share a name, it means the param.
std::map<std::string, Settable, std::less<>> settables_of(const Pipeline& pipeline);

/// Whether a lone value stands for those of a `range(...)`.
bool spells_range(const SourceText& source);

/// Throws for a mistake of syntax. `folder` is what a text param is relative to.
std::variant<Expression, PathSpec, Template, Name> parse_setting(Settable kind, const SourceText& source,
                                                                 const std::filesystem::path& folder,
                                                                 const Functions& functions);

}  // namespace clpipe::core
