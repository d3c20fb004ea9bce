#include "tools/init.hpp"

#include "shared_options.hpp"

namespace clpipe::core {
namespace {

class InitCommand : public Command {
 public:
  void declare(Options& options) override {
    options.operands("KERNEL", init_.source.files, "A kernel file, or several to be joined in order");
    declare_preprocessor(options, init_.source);
    options.flag("--golden", init_.golden, "Check against files, which `run --update` writes");
    options.value("-o,--output", "FILE", init_.output,
                  "Write this new file, with paths that count from its folder");
    declare_device(options, init_.device);
    declare_backend(options, init_.backend);
  }

  ExitStatus run(Console& console) override {
    run_init(init_, console);
    return ExitStatus::success;
  }

 private:
  InitOptions init_;
};

const bool init_is_registered =
    register_command<InitCommand>({60, "init", "Print a pipeline that runs a file's kernels",
                                   R"(  clpipe init blur.cl > blur.yaml
  clpipe init helpers.cl solver.cl -D Real=double -I include
  clpipe init blur.cl --golden -o tests/blur.yaml && clpipe run tests/blur.yaml --update)"});

}  // namespace
}  // namespace clpipe::core
