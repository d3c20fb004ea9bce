#include "tools/bench.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <memory>
#include <vector>

#include "base/text.hpp"
#include "base/wire.hpp"
#include "report/rankings.hpp"
#include "result/json.hpp"
#include "suite/case_worker.hpp"
#include "tools/bench_baseline.hpp"
#include "tools/bench_case.hpp"

namespace clpipe::core {
namespace {

void review_timings(RunResult& run, const std::optional<Baseline>& baseline, const Baseline::Rules& rules,
                    Console& console) {
  // A case can still fail after its worker has timed it: under --strict, or over a file that it saved.
  for (CaseResult& result : run.cases) {
    if (result.status != Status::passed) result.bench.reset();
  }
  const std::vector<Message> warnings = baseline ? baseline->judge(run, rules) : std::vector<Message>();
  show_rankings(run, console);
  for (const Message& warning : warnings) console.show(warning);
  for (const CaseResult& result : run.cases) {
    if (!result.bench || result.status == Status::passed) continue;
    CaseResult verdict = result;
    verdict.messages.clear();
    console.revise(verdict);
  }
}

}  // namespace

double parse_max_regression(std::string_view text) {
  double percent = -1;
  const char* const end = text.data() + text.size();
  const char* const unit = std::from_chars(text.data(), end, percent).ptr;
  if (trim({unit, end}) != "%" || !std::isfinite(percent) || percent < 0) {
    fail_input(
        {},
        fmt::format("--max-regression takes a percentage with its sign, as in 10% or 2.5%; not '{}'", text));
  }
  return percent / 100;
}

void make_benchmark(SuiteOptions& suite, const BenchOptions& options, const ReportFiles& reports,
                    Console& console) {
  if (suite.run.update) {
    fail_input(
        {},
        "bench times only what passes its checks, so it cannot --update; use `clpipe run --update` first");
  }
  if (options.max_regression && !options.baseline) {
    fail_input({}, "--max-regression needs --baseline, a file that `clpipe bench --json` wrote");
  }
  std::optional<Baseline> baseline;
  if (options.baseline) {
    baseline.emplace(*options.baseline, read_json(*options.baseline));
    reports.protect(*options.baseline, "baseline");
  }
  const auto turns = suite.jobs > 1 ? std::make_shared<TurnKeeper>() : nullptr;
  suite.command = suite.rerun_command = "bench";
  suite.settings = pack(BenchSettings{options.budget, turns ? turns->locks() : TurnLocks()});
  const Baseline::Rules rules{options.max_regression, suite.run.strict};
  // Holding the locks here keeps them for as long as the options last.
  suite.review = [baseline, rules, turns, &console](RunResult& run) {
    review_timings(run, baseline, rules, console);
  };
}

void serve_bench(ParentConnection& parent) {
  serve_cases(parent, [](const Case& chosen, Runtime& runtime, const RunOptions& options,
                         StepObserver& observer, std::string_view settings) {
    return bench_case(chosen, runtime, options, observer, unpack<BenchSettings>(settings));
  });
}

}  // namespace clpipe::core
