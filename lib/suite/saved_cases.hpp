#pragma once

#include <string>
#include <vector>

#include "expand/sweep_request.hpp"
#include "suite/documents.hpp"

namespace clpipe::core {

/// What `--cases-from` names. Without that option, both are empty.
struct SavedCases {
  std::string path;
  std::vector<SavedCase> cases;
};

/// Reads a YAML or JSON list of cases, as `tune --best` writes it. Anything else is an input error.
SavedCases read_saved_cases(const std::string& path);

/// Throws if one of the cases is for none of the pipelines, unless a broken one might have taken it.
void require_pipelines_for(const SavedCases& saved, const Documents& loaded);

}  // namespace clpipe::core
