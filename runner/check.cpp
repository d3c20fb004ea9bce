#include "shared_options.hpp"
#include "tools/check_files.hpp"

namespace clpipe::core {
namespace {

class CheckCommand : public Command {
 public:
  void declare(Options& options) override {
    options.operands("PATH", check_.paths, "Pipeline files, or folders to search for them");
    declare_overrides(options, check_.overrides);
    declare_saved_cases(options, check_.saved);
    options.flag("--strict", check_.strict, "Warnings fail");
    options.flag("--all-cases", check_.every_case, "Check every case of a sweep, however long it takes");
  }
  ExitStatus run(Console& console) override { return check_files(check_, console); }

 private:
  CheckOptions check_;
};

const bool check_is_registered =
    register_command<CheckCommand>({20, "check", "Find mistakes in pipelines, with no OpenCL driver",
                                    "  clpipe check blur.yaml\n"
                                    "  clpipe check tests/ --strict"});

}  // namespace
}  // namespace clpipe::core
