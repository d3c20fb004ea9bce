#include "batch/case_worker.hpp"
#include "batch/session.hpp"
#include "shared_options.hpp"

namespace clpipe::core {
namespace {

class RunCommand : public Command {
 public:
  void declare(Options& options) override { declare_batch(options, batch_, reports_); }
  ExitStatus run(Console& console) override { return run_batch(batch_, reports_, console); }

 private:
  BatchOptions batch_;
  ReportFiles reports_;
};

const bool run_is_registered = register_command<RunCommand>({10, "run", "Run pipelines and their checks",
                                                             R"(  clpipe run blur.yaml -p width=640 -d gpu
  clpipe run blur.yaml --sweep tile=8,16,32 --csv tiles.csv
  clpipe run tests/ -j 4 --timeout 60 --junit results.xml
  mpirun --bind-to none clpipe run tests/ --shard auto --exit-zero --json 'part-{shard}.json')",
                                                             serve_cases});

}  // namespace
}  // namespace clpipe::core
