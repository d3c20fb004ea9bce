#include "shared_options.hpp"
#include "tools/plan_file.hpp"

namespace clpipe::core {
namespace {

class PlanCommand : public Command {
 public:
  void declare(Options& options) override {
    options.operand("FILE", plan_.path, "A pipeline file");
    declare_overrides(options, plan_.overrides);
    declare_saved_cases(options, plan_.saved);
    declare_device(options, plan_.device);
    declare_backend(options, plan_.backend);
    options.value("--case", "ID", plan_.id, "The case of a sweep to show; the default is the first");
    options.flag("--dot", plan_.dot, "Draw the steps and waits for Graphviz");
    options.flag("--source", plan_.source, "Print exactly what the compiler gets");
  }
  ExitStatus run(Console& console) override { return plan_file(plan_, console); }

 private:
  PlanOptions plan_;
};

const bool plan_is_registered = register_command<PlanCommand>(
    {25, "plan", "Show a pipeline's programs, queues and waits, and run nothing",
     "  clpipe plan heat.yaml\n"
     "  clpipe plan heat.yaml --dot | dot -Tsvg > plan.svg\n"
     "  clpipe plan heat.yaml --source -p Real=double"});

}  // namespace
}  // namespace clpipe::core
