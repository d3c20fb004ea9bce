#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "display.hpp"
#include "report/rankings.hpp"
#include "report/report_files.hpp"
#include "result/json.hpp"
#include "result/verdict.hpp"
#include "shared_options.hpp"
#include "suite/detail_budget.hpp"
#include "suite/merge.hpp"

namespace clpipe::core {
namespace {

class ReportCommand : public Command {
 public:
  void declare(Options& options) override {
    options.operands("RESULT", paths_, "Files that --json wrote: all the shards of one run, or whole runs");
    options.flag("--exit-zero", exit_zero_, "Exit 0 once the reports are written");
    declare_reports(options,
                    [this](std::string_view format, const std::string& path) { reports_.add(format, path); });
  }
  ExitStatus run(Console& console) override {
    reports_.prepare();
    if (reports_.takes_standard_output()) console.terminal().leave_standard_output();
    RunResult run = read_results(console);
    DetailBudget budget;
    console.expect_cases(run.cases.size());
    for (CaseResult& result : run.cases) {
      budget.trim(result);
      console.show(result);
    }
    run.searches.empty() ? show_rankings(run, console) : show_searches(run, console);
    console.terminal().flush();
    const std::vector<Message> errors = reports_.write(run);
    run.errors.insert(run.errors.end(), errors.begin(), errors.end());
    console.conclude(run);
    return exit_zero_ ? status_under_exit_zero(exit_status(run), !reports_.empty(), errors.empty(), console)
                      : exit_status(run);
  }

 private:
  RunResult read_results(Console& console) const {
    std::vector<NamedRun> parts;
    parts.reserve(paths_.size());
    for (const std::string& path : paths_) {
      reports_.protect(path, "result");
      const RunResult& part = parts.emplace_back(path, read_json(path)).second;
      if (part.cases.empty() && !part.shard) console.remark(fmt::format("'{}' holds no cases", path));
    }
    return merge_runs(std::move(parts));
  }
  std::vector<std::string> paths_;
  ReportFiles reports_;
  bool exit_zero_ = false;
};

const bool report_is_registered = register_command<ReportCommand>(
    {80, "report", "Merge results, write reports, and exit as that run would have",
     "  clpipe report part-*.json --junit results.xml\n"
     "  clpipe report result.json --html result.html"});

}  // namespace
}  // namespace clpipe::core
