#include "tools/bare_source.hpp"

#include <fmt/core.h>

#include "base/diagnostic.hpp"
#include "source/c_text.hpp"

namespace clpipe::core {

void BareSource::define(std::string_view option) {
  const size_t equals = option.find('=');
  const std::string_view name = option.substr(0, equals);
  if (name.empty() || leading_word(name) != name || (name[0] >= '0' && name[0] <= '9')) {
    fail_input({}, fmt::format("-D takes NAME or NAME=TEXT, as in -D TILE=16; not '{}'", option));
  }
  std::erase_if(defines, [&](const auto& earlier) { return earlier.first == name; });
  defines.emplace_back(name, equals == std::string_view::npos ? "1" : option.substr(equals + 1));
}

ProgramSpec BareSource::spec() const {
  ProgramSpec made{.include_dirs = {include_dirs.begin(), include_dirs.end()}};
  for (const std::string& file : files) made.pieces.push_back({.path = file});
  for (const auto& [name, text] : defines) {
    made.substitutions.push_back({name, text, SourceText::standalone("-D " + name, text).where});
  }
  return made;
}

}  // namespace clpipe::core
