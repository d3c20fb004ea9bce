#include <vector>

#include "backends/backends.hpp"
#include "report/console.hpp"

#include "base/diagnostic.hpp"
#include "base/log.hpp"
#include "command.hpp"
#include "device/choose.hpp"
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
    if (json_) {
      console.terminal().verbatim(devices_json(devices, chosen));
    } else {
      console.terminal().out(devices_text(devices, chosen, is_logging()));
    }
    return ExitStatus::success;
  }

 private:
  bool json_ = false;
};

const bool devices_is_registered =
    register_command<DevicesCommand>({40, "devices", "List the OpenCL devices",
                                      "  clpipe devices\n"
                                      "  clpipe devices -v        with their extensions"});

}  // namespace
}  // namespace clpipe::core
