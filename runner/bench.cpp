#include "tools/bench.hpp"

#include <string>

#include "api/suite_state.hpp"
#include "run.hpp"
#include "shared_options.hpp"

namespace clpipe::core {
namespace {

class BenchCommand : public SuiteCommand {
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
    SuiteCommand::declare(options);
  }

 private:
  void prepare(Suite& suite, Console& console) override {
    make_benchmark(suite.state().options, bench_, suite.state().reports, console);
  }

  BenchOptions bench_;
};

const bool bench_is_registered =
    register_command<BenchCommand>({50, "bench", "Time the cases that pass their checks, and rank them",
                                    "  clpipe bench matmul.yaml -p n=512\n"
                                    "  clpipe bench tests/ --json base.json\n"
                                    "  clpipe bench tests/ --baseline base.json --max-regression 10%"});

}  // namespace
}  // namespace clpipe::core
