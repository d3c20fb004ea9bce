#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "source/program_spec.hpp"

namespace clpipe::core {

inline ProgramSpec spec_of_file(std::filesystem::path path,
                                std::vector<ProgramSpec::Substitution> substitutions = {}) {
  return {.pieces = {{.path = std::move(path)}}, .substitutions = std::move(substitutions)};
}

inline ProgramSpec spec_of_text(std::string text, std::vector<ProgramSpec::Substitution> substitutions = {}) {
  return {.pieces = {{.path = "p.yaml", .text = SourceText::standalone("p.yaml", std::move(text))}},
          .substitutions = std::move(substitutions)};
}

}  // namespace clpipe::core
