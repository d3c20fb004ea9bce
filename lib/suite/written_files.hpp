#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "result/result.hpp"

namespace clpipe::core {

/// Makes an error of each case that writes a path to which another writes other bytes, or that would update
/// a file which some case reads as an input.
void refuse_conflicting_writes(std::vector<CaseResult>& cases);

/// Fails each case that would update one of these paths, each of which has its reason.
/// Returns the reasons that are in no case's message, since it had failed already.
std::set<std::string> withhold_unconfirmed(std::vector<CaseResult>& cases,
                                           const std::map<std::string, std::string>& unconfirmed);

/// Owns the hidden files that cases stage under `--update`, and removes those that are not committed.
class GoldenFiles {
 public:
  GoldenFiles() = default;
  GoldenFiles(const GoldenFiles&) = delete;
  GoldenFiles& operator=(const GoldenFiles&) = delete;
  ~GoldenFiles();

  /// Of several files with one target and the same bytes, only the first stays on the disk.
  void adopt(const CaseResult& result);

  /// Commits the files of the cases that have passed. If some case has not run,
  /// it might have disagreed, so nothing is committed. A case whose files are not written does not pass.
  void commit(std::vector<CaseResult>& cases);

 private:
  /// By path and digest.
  std::map<std::pair<std::string, std::string>, std::string> staged_;
};

}  // namespace clpipe::core
