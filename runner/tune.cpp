#include "tune/tune.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "api/suite_state.hpp"
#include "base/text.hpp"
#include "run.hpp"
#include "shared_options.hpp"

namespace clpipe::core {
namespace {

class TuneCommand : public SuiteCommand {
 public:
  void declare(Options& options) override {
    using Text = const std::string&;
    options.group("Searching");
    options.value(
        "--tries", "N", [this](Text text) { tries_ = parse_count("--tries", text, TuneOptions::most_tries); },
        "Try at most N cases in each search; the default is 200, unless --time is given");
    options.value(
        "--time", "SECONDS", [this](Text text) { tune_.seconds = parse_positive("--time", text); },
        "Start no try after this long");
    options.value(
        "--minimize", "EXPR", [this](Text text) { set_aim(text, false); },
        "Seek the least value of this, over recorded values, params and time; the default is time");
    options.value(
        "--maximize", "EXPR", [this](Text text) { set_aim(text, true); }, "Seek the greatest value of this");
    options.values(
        "--per", "AXIS", [this](Text names) { add_per(names); }, "Search for each value of this axis apart");
    options.value(
        "--seed", "N", [this](Text text) { seed_ = parse_seed(text); },
        "Chooses the search's random cases; the default is 0");
    options.value(
        "--budget", "SECONDS", [this](Text text) { tune_.budget = parse_positive("--budget", text); },
        "Repeat a case that may be the best for about this long; the default is 0.1");
    options.value(
        "--journal", "FILE", [this](Text path) { tune_.journal = path; },
        "Note each finished case here, and go on from those that it has");
    options.value(
        "--best", "FILE", [this](Text path) { tune_.best = path; },
        "Write the winners to a .yaml, .json or .h file");
    SuiteCommand::declare(options);
  }

 private:
  void set_aim(const std::string& text, bool maximizes) {
    if (!tune_.aim.text.empty())
      fail_input({}, "a search has one aim; give --minimize or --maximize, not both");
    if (trim(text).empty())
      fail_input({}, "--minimize and --maximize take an expression, as in --minimize error");
    tune_.aim = {std::string(trim(text)), maximizes};
  }

  void add_per(const std::string& names) {
    for (const std::string_view name : split(names, ',')) {
      if (std::ranges::count(tune_.per, trim(name)) == 0) tune_.per.emplace_back(trim(name));
    }
  }

  void declare_listing(Options& /*options*/) override {}

  void prepare(Suite& suite, Console& console) override {
    tune_.tries = tries_.value_or(tune_.seconds ? TuneOptions::most_tries : TuneOptions::usual_tries);
    suite.state().options.seed = seed_;
    make_tuning(suite.state().options, tune_, suite.state().reports, console);
  }

  TuneOptions tune_;
  std::optional<size_t> tries_;
  uint64_t seed_ = 0;
};

const bool tune_is_registered = register_command<TuneCommand>(
    {55, "tune", "Search a sweep of any size for the best case that passes its checks",
     "  clpipe tune matmul.yaml -j 8 --best best.yaml\n"
     "  clpipe tune matmul.yaml --per n --time 600 --journal matmul.journal\n"
     "  clpipe tune solver.yaml --minimize 'time * passes' --tries 50"});

}  // namespace
}  // namespace clpipe::core
