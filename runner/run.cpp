#include "run.hpp"

#include <string>
#include <string_view>

#include "display.hpp"
#include "shared_options.hpp"

namespace clpipe::core {

void SuiteCommand::declare_flag(Options& options, const std::string& name, Suite::Flag flag,
                                const std::string& help) {
  options.flag(name, [this, flag] { suite_.enable(flag); }, help);
}

void SuiteCommand::declare_listing(Options& options) {
  using Text = const std::string&;
  options.values("--case", "ID", [this](Text id) { suite_.only(id); }, "Only the case with this id");
  declare_sample(options, sample_);
  options.value(
      "--seed", "N", [this](Text text) { seed_ = parse_seed(text); },
      "Chooses that sample; the default is 0");
  options.value(
      "--shard", "K/N", [this](Text spec) { suite_.shard(spec); },
      "Only part K of N, from 1; auto takes them from MPI or Slurm");
  options.flag("--list", lists_, "Print the ids, one a line, and run nothing");
}

void SuiteCommand::declare(Options& options) {
  using Text = const std::string&;
  options.operands("PATH", paths_, "Pipeline files, or folders to search for them");

  options.group("Choosing cases");
  declare_overrides(options, [this](Text name, Text text, bool is_axis) {
    is_axis ? suite_.sweep(name, text) : suite_.set(name, text);
  });
  declare_device(options, device_);
  declare_backend(options, suite_);
  options.values(
      "-k,--filter", "TEXT", [this](Text text) { suite_.filter(text); }, "Only cases with TEXT in their id");
  declare_saved_cases(options, [this](Text path) { suite_.cases_from(path); });
  declare_listing(options);

  options.group("Running them");
  declare_jobs(options, jobs_);
  declare_timeout(options, timeout_, "End a case that takes longer, as an error");
  declare_flag(options, "--fail-fast", Suite::Flag::fail_fast, "Stop at the first failure or error");
  declare_flag(options, "--strict", Suite::Flag::strict, "Warnings and unchecked cases fail");
  declare_flag(options, "--sanitize", Suite::Flag::sanitize,
               "Look for overruns, writes to inputs and the first NaN");
  declare_running(options);
  declare_flag(options, "--update", Suite::Flag::update, "Write the files that checks compare against");
  declare_flag(options, "--no-cache", Suite::Flag::no_cache, "Neither read nor write the program cache");
  declare_flag(options, "--host-checks", Suite::Flag::host_checks, "Evaluate every formula on the host");
  options.flag("--exit-zero", exit_zero_, "Exit 0 once the reports are written");

  declare_reports(options, [this](std::string_view format, Text path) {
    suite_.report(format, path);
    has_reports_ = true;
  });
}

ExitStatus SuiteCommand::run(Console& console) {
  for (const std::string& path : paths_) suite_.add(path);
  suite_.device(device_).jobs(jobs_);
  if (timeout_ > 0) suite_.timeout(timeout_);
  if (sample_ > 0) suite_.sample(sample_, seed_.value_or(0));
  if (sample_ == 0 && seed_) refuse_lone_seed();
  prepare(suite_, console);

  Display display(console, suite_);
  const clpipe::Run run = lists_ ? suite_.list(display) : suite_.run(display);
  lists_ ? display.list(run) : display.conclude(run);
  if (lists_ || !exit_zero_) return run.exit_status();
  return status_under_exit_zero(run.exit_status(), has_reports_, run.reports_written(), console);
}

namespace {

class RunCommand final : public SuiteCommand {
  void declare_running(Options& options) override {
    declare_flag(options, "--mutate", Suite::Flag::mutate,
                 "Fail a case that still passes with one of its kernel steps left out");
  }
};

const bool run_is_registered = register_command<RunCommand>({10, "run", "Run pipelines and their checks",
                                                             R"(  clpipe run blur.yaml -p width=640 -d gpu
  clpipe run blur.yaml --sweep tile=8,16,32 --csv tiles.csv
  clpipe run tests/ -j 4 --timeout 60 --junit results.xml
  mpirun --bind-to none clpipe run tests/ --shard auto --exit-zero --json 'part-{shard}.json')"});

}  // namespace
}  // namespace clpipe::core
