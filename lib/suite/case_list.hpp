#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "suite/case_space.hpp"

namespace clpipe::core {

/// The cases that the options choose, in the order in which they are reported.
struct CaseList {
  std::vector<CaseRef> cases;
  std::optional<Shard> shard;
  /// Why no case was chosen, if none was.
  std::string why_empty;
  /// The documents of which it has every case that the file describes.
  std::set<const Document*> whole_documents;
};

/// Lists or samples each sweep, and applies `--case`, `--filter` and `--shard`. An id that matches nothing,
/// among others that do, is an input error.
CaseList list_cases(CaseSpace& space);

}  // namespace clpipe::core
