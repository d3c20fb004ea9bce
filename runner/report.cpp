#include "batch/merge.hpp"
#include "shared_options.hpp"

namespace clpipe::core {
namespace {

class ReportCommand : public Command {
 public:
  void declare(Options& options) override {
    options.operands("RESULT", paths_, "Files that --json wrote: all the shards of one run, or whole runs");
    options.flag("--exit-zero", exit_zero_, "Exit 0 once the reports are written");
    declare_reports(options, reports_);
  }
  ExitStatus run(Console& console) override { return report_results(paths_, reports_, console, exit_zero_); }

 private:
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
