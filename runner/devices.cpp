#include <vector>

#include "backends/backends.hpp"
#include "report/console.hpp"

#include "base/diagnostic.hpp"
#include "base/log.hpp"
#include "command.hpp"
#include "device/choose.hpp"
#include "program/nvrtc.hpp"
#include "report/device_list.hpp"

namespace clpipe::core {
namespace {

class DevicesCommand : public Command {
 public:
  void declare(Options& options) override { options.flag("--json", json_, "Print all their facts as JSON"); }

  ExitStatus run(Console& console) override {
    const std::vector<DeviceInfo> devices = list_devices();
    for (const std::string& problem : driver_problems())
      console.terminal().diagnostic(Diagnostic{Severity::warning, {}, problem}.render());
    const size_t chosen = choose_devices(devices, "").front();
    std::optional<std::string> cuda_problem = why_no_cuda();
    if (!cuda_problem) cuda_problem = nvrtc_absence();
    if (json_) {
      console.terminal().verbatim(devices_json(devices, chosen, cuda_problem));
    } else {
      console.terminal().out(devices_text(devices, chosen, is_logging()));
      if (cuda_problem)
        console.terminal().out(fmt::format("{}{}\n", why_no_cuda() ? "CUDA is absent: " : "", *cuda_problem));
    }
    return ExitStatus::success;
  }

 private:
  bool json_ = false;
};

const bool devices_is_registered =
    register_command<DevicesCommand>({40, "devices", "List the OpenCL and CUDA devices",
                                      "  clpipe devices\n"
                                      "  clpipe devices -v        with their extensions"});

}  // namespace
}  // namespace clpipe::core
