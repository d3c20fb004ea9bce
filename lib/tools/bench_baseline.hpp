#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "result/result.hpp"

namespace clpipe::core {

/// The timings of an earlier `clpipe bench`.
class Baseline {
 public:
  struct Rules {
    /// The slowdown to allow, as a fraction. With none, no slowdown fails.
    std::optional<double> threshold;
    /// A case fails if it has no baseline, or one from another device or other params.
    bool strict = false;
  };

  /// `name` stands for it in messages. A run with no timing is an input error.
  Baseline(std::string name, RunResult earlier);

  /// Gives each timed case its earlier time or a warning, and fails those that break the rules. Returns the
  /// warnings, summed up for the whole run.
  std::vector<Message> judge(RunResult& run, const Rules& rules) const;

 private:
  /// The case of that id and back end on the same device, or else on the first device that has it; or null.
  const CaseResult* counterpart(const CaseResult& result) const;
  std::optional<std::string> doubt_about(const CaseResult& result, const CaseResult* earlier) const;

  std::string name_;
  std::map<std::string, std::vector<CaseResult>> by_id_;
};

}  // namespace clpipe::core
