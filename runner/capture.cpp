#include "capture/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "shared_options.hpp"

namespace clpipe::core {
namespace {

constexpr uint64_t largest_capture_count = uint64_t{1} << 62;

class CaptureCommand : public Command {
 public:
  void declare(Options& options) override {
    using Text = const std::string&;
    options.operands("PROGRAM", capture_.command, "The program and its arguments, after --");
    options.value("-o,--output", "DIR", capture_.folder, "The folder to write, which must be new or empty");
    options.group("Keeping less");
    options.values("--kernel", "NAME", capture_.kernels, "Only the launches of this kernel");
    options.value(
        "--launches", "FIRST:LAST", [this](Text text) { choose_launches(text); },
        "Only these launches, counted from 1 among those kernels");
    options.value(
        "--limit", "SIZE", [this](Text text) { set_limit(text); },
        "Stop recording at this size, such as 200M; the default is 1G");
    options.group("Recording and replaying");
    declare_timeout(options, capture_.timeout, "End the program if it takes longer");
    options.flag("--refuse-binaries", capture_.refuses_binaries,
                 "Refuse the program's cached binaries, so that it builds from source");
    options.value(
        "--tolerance", "REL", [this](Text text) { capture_.tolerance = parse_positive("--tolerance", text); },
        "Let reals differ by this part, for replay on other devices");
    options.value("-d,--device", "SPEC", capture_.device, "Replay on this device, and not on the program's");
  }

  ExitStatus run(Console& console) override {
    if (capture_.folder.empty())
      fail_input({}, "name the folder to write, as in: clpipe capture -o DIR -- PROGRAM");
    return run_capture(capture_, console);
  }

 private:
  /// `7`, `7:9`, `7:` or `:9`.
  void choose_launches(std::string_view text) {
    const std::string_view first = text.substr(0, text.find(':'));
    const std::string_view last = text.substr(text.find(':') + 1);
    if (!first.empty() || text.empty())
      capture_.first = parse_count("--launches", first, largest_capture_count);
    if (!last.empty()) capture_.last = parse_count("--launches", last, largest_capture_count);
    if (capture_.last < capture_.first)
      fail_input({}, fmt::format("--launches {} ends before it starts", text));
  }

  void set_limit(const std::string& text) {
    const size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::string unit = lower_case(trim(text.substr(end)));
    double scale = 1;
    for (const std::string prefix : {"", "k", "m", "g", "t"}) {
      if (end > 0 && (unit == prefix || unit == prefix + "b" || unit == prefix + "ib")) {
        const double bytes = parse_positive("--limit", text.substr(0, end)) * scale;
        capture_.byte_limit = static_cast<uint64_t>(std::min<double>(bytes, largest_capture_count));
        return;
      }
      scale *= 1024;
    }
    fail_input({}, fmt::format("--limit takes a size such as 500K, 200M or 4G, not '{}'", text));
  }

  CaptureOptions capture_;
};

const bool capture_is_registered = register_command<CaptureCommand>(
    {65, "capture", "Record an OpenCL program as a pipeline that replays and checks it",
     R"(  clpipe capture -o solver -- ./solver --steps 100
  clpipe capture -o bug --kernel advect --launches 7:9 -- python3 model.py
  clpipe run solver/pipeline.yaml -d all)"});

}  // namespace
}  // namespace clpipe::core
