#pragma once

#include <map>

#include "suite/case_list.hpp"

namespace clpipe::core {

/// Warns of a `run` step whose launches were empty in every case of its document. That can be told only when
/// all those cases have run, so the warning goes to the last of them.
class EmptyLaunchAudit {
 public:
  EmptyLaunchAudit(const CaseSpace& space, const CaseList& list);

  /// Takes the list's cases in order.
  void see(size_t position, CaseResult& result);

 private:
  struct DocumentTally {
    size_t last_position = 0;
    /// By Step::serial.
    std::map<size_t, LaunchTally> steps;
  };

  const CaseSpace& space_;
  const CaseList& list_;
  std::map<const Document*, DocumentTally> documents_;
};

}  // namespace clpipe::core
