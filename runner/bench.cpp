#include "tools/bench.hpp"

#include "shared_options.hpp"

namespace clpipe::core {
namespace {

class BenchCommand : public Command {
 public:
  void declare(Options& options) override {
    options.group("Timing");
    options.value(
        "--budget", "SECONDS",
        [this](const std::string& text) { bench_.budget = parse_positive("--budget", text); },
        "Repeat each case for about this long at most; the default is 1");
    options.value(
        "--baseline", "FILE", [this](const std::string& path) { bench_.baseline = path; },
        "Compare with the times in a file that bench --json wrote");
    options.value(
        "--max-regression", "N%",
        [this](const std::string& text) { bench_.max_regression = parse_max_regression(text); },
        "Fail a case that is slower than its baseline by more than this and the noise");
    declare_batch(options, batch_, reports_);
  }
  ExitStatus run(Console& console) override { return run_bench(batch_, bench_, reports_, console); }

 private:
  BenchOptions bench_;
  BatchOptions batch_;
  ReportFiles reports_;
};

const bool bench_is_registered =
    register_command<BenchCommand>({50, "bench", "Time the cases that pass their checks, and rank them",
                                    "  clpipe bench matmul.yaml -p n=512\n"
                                    "  clpipe bench tests/ --json base.json\n"
                                    "  clpipe bench tests/ --baseline base.json --max-regression 10%",
                                    serve_bench});

}  // namespace
}  // namespace clpipe::core
