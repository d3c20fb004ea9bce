#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/placement.hpp"
#include "execute/run_options.hpp"
#include "execute/step_observer.hpp"
#include "expand/sweep.hpp"
#include "process/parent_connection.hpp"
#include "result/fields.hpp"
#include "suite/documents.hpp"

namespace clpipe::core {

class Runtime;

/// What a worker is sent once for all the cases of one file on one device.
struct CaseSetup {
  PipelineFile file;
  Placement placement;
  std::vector<Override> overrides;
  RunOptions run;
  bool no_cache = false;
  std::vector<SavedCase> saved_cases;
};

void fields(auto& visit, CaseSetup& setup) {
  visit("path", setup.file.path);
  visit("text", setup.file.text);
  visit("digest", setup.file.digest);
  visit("placement", setup.placement);
  visit("overrides", setup.overrides);
  visit("run", setup.run);
  visit("no_cache", setup.no_cache);
  visit("saved_cases", setup.saved_cases);
}

/// What it is sent for each case. It replies with a CaseResult, which has no id if the case could not start.
struct CaseRequest {
  /// Which of the file's pipelines.
  size_t document = 0;
  SweepPoint point;
  /// If the case goes wrong, the worker must not go on to those that it has been sent ahead.
  bool stops_if_wrong = false;
  std::string settings;
  /// As in RunOptions.
  bool is_compared = false;
};

void fields(auto& visit, CaseRequest& request) {
  visit("document", request.document);
  visit("point", request.point);
  visit("stops_if_wrong", request.stops_if_wrong);
  visit("settings", request.settings);
  visit("is_compared", request.is_compared);
}

/// What a worker does with each case: `run_case`, or something built on it.
using CaseFunction = CaseResult (*)(const Case& chosen, Runtime& runtime, const RunOptions& options,
                                    StepObserver& observer, std::string_view settings);

/// A worker's main loop.
[[noreturn]] void serve_cases(ParentConnection& parent, CaseFunction function);
/// That loop for `run`. A request's settings are empty, or a packed Mutant.
[[noreturn]] void serve_runs(ParentConnection& parent);

}  // namespace clpipe::core
