#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/function_ref.hpp"
#include "capture/draft.hpp"
#include "result/result.hpp"

namespace clpipe::core {

/// Runs a pipeline file, and gives its cases in order. It is unrelated to the class of lib/replay.
using ReplayFunction = FunctionRef<std::vector<CaseResult>(const std::filesystem::path&)>;

/// Turns what one process recorded into one document of the captured pipeline.
class LogConversion {
 public:
  LogConversion(const std::filesystem::path& log, bool program_failed, KernelFolder& kernels);

  const CaptureSurvey& survey() const { return survey_; }
  /// Replays the log a few times, in a `scratch` folder two levels under the captured one, to find out what
  /// can be checked. If a replay breaks, it learns less; the pipeline's own run will show why. Kernels with
  /// atomics, whose races may seldom show, are replayed `most_repeats` times.
  void try_out(const std::filesystem::path& scratch, ReplayFunction replay, size_t most_repeats);
  /// Writes the data files under `top`, and gives the document. `settings` needs no `stability`.
  std::string write(const std::filesystem::path& top, DraftSettings settings);

  /// These describe the document that was last written.
  size_t steps = 0;
  size_t checks = 0;
  bool checks_result = false;
  std::set<std::string> notes;
  bool is_cut_short = false;

 private:
  std::unique_ptr<PipelineDraft> shortest_draft(DraftSettings settings) const;

  LogReader log_;
  CaptureSurvey survey_;
  std::map<size_t, CheckStability> stability_;
};

}  // namespace clpipe::core
