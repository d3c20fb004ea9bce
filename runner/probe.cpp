#include "tools/probe.hpp"

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "shared_options.hpp"

namespace clpipe::core {
namespace {

class ProbeCommand : public Command {
 public:
  void declare(Options& options) override {
    constexpr uint64_t largest_size = uint64_t{1} << 30;
    options.operands("KERNEL", probe_.source.files, "Kernel files, each a program of its own");
    options.value(
        "--size", "N",
        [this](const std::string& text) { probe_.size = parse_count("--size", text, largest_size); },
        "About how many work-items, and elements of each buffer; the default is 1024");
    declare_preprocessor(options, probe_.source);
    declare_device(options, probe_.device);
    declare_backend(options, probe_.backend);
    declare_jobs(options, probe_.jobs);
    declare_timeout(options, probe_.timeout, "Give up on a kernel that takes longer; the default is 10");
    options.flag("--no-cache", probe_.no_cache, "Neither read nor write the program cache");
    options.group("Reports (- is standard output)");
    for (const ReportFormat& format : report_formats()) {
      if (format.name != std::string_view("json") && format.name != std::string_view("csv")) continue;
      options.values(
          fmt::format("--{}", format.name), "FILE",
          [&, this](const std::string& path) { reports_.add(format.name, path); },
          "Write each kernel's verdict, time and bytes");
    }
  }

  ExitStatus run(Console& console) override { return run_probe(probe_, reports_, console); }

 private:
  ProbeOptions probe_;
  ReportFiles reports_;
};

const bool probe_is_registered = register_command<ProbeCommand>(
    {70, "probe", "Run kernels on made-up inputs, and say whether they do useful work",
     R"(  clpipe probe unknown.cl
  clpipe probe generated/*.cl --size 4096 -j 4 --timeout 5 --csv verdicts.csv)"});

}  // namespace
}  // namespace clpipe::core
