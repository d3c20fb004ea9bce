#include "command.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/log.hpp"
#include "base/text.hpp"
#include "clpipe/error.hpp"
#include "report/console.hpp"
#include "result/verdict.hpp"
#include "usage.hpp"

namespace clpipe::core {
namespace {

constexpr const char* general_examples = R"(Examples:
  clpipe run pipeline.yaml      run a pipeline and its checks
  clpipe check pipelines/       find mistakes, with no OpenCL driver
  clpipe run --help             the options of one command

Exit status:
  0 all is well, 1 a check failed, 2 the input is wrong, 3 the run broke, 4 nothing ran)";

struct Appearance {
  bool quiet = false;
  bool verbose = false;
  ColorChoice color = ColorChoice::automatic;

  void declare(Options& options) {
    options.group("Output");
    options.flag("-q,--quiet", quiet, "Show only what went wrong, and the summary");
    options.flag("-v,--verbose", verbose, "Show more detail, and a log on standard error");
    options.value(
        "--color", "WHEN", [this](const std::string& when) { color = color_named(when); },
        "auto (the default), always or never");
  }

  static ColorChoice color_named(const std::string& when) {
    if (when == "always") return ColorChoice::always;
    if (when == "never") return ColorChoice::never;
    if (when != "auto") fail_input({}, fmt::format("--color takes auto, always or never, not '{}'", when));
    return ColorChoice::automatic;
  }

  Verbosity verbosity() const {
    if (verbose) return Verbosity::verbose;
    return quiet ? Verbosity::quiet : Verbosity::normal;
  }
};

/// CLI11's own message for this has no suggestion.
void refuse_unknown_words(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const CLI::App& command = chosen.empty() ? app : *chosen.front();
  std::vector<std::string> unknown = app.remaining(true);
  std::erase(unknown, "--");
  if (unknown.empty()) return;
  const std::string word = unknown.front().substr(0, unknown.front().find('='));
  if (chosen.empty() && (word.ends_with(".yaml") || word.ends_with(".yml") || word.ends_with('/'))) {
    throw CLI::ParseError(fmt::format("unknown command '{0}'; did you mean `clpipe run {0}`?", word),
                          CLI::ExitCodes::ExtrasError);
  }
  std::vector<std::string> known;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  for (const CLI::App* each : command.get_subcommands({})) known.push_back(each->get_name());
  const char* operand = chosen.empty() ? "unknown command" : "unexpected argument";
  throw CLI::ParseError(fmt::format("{} '{}'{}", word.starts_with('-') ? "unknown option" : operand, word,
                                    suggestion(word, known)),
                        CLI::ExitCodes::ExtrasError);
}

/// False if the help or the version was asked for, and has been shown.
bool parse_words(CLI::App& app, int count, const char* const* words) {
  try {
    app.parse(count, words);
    refuse_unknown_words(app);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("a command");
    return true;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    fail_input(
        {}, error.what(),
        {chosen.empty() ? "`clpipe --help` lists the commands"
                        : fmt::format("`clpipe {} --help` lists the options", chosen.front()->get_name())});
  }
}

std::map<const CLI::App*, std::unique_ptr<Command>> declare_commands(CLI::App& app, Appearance& appearance) {
  app.name("clpipe");
  app.description("Runs and checks OpenCL pipelines described in YAML.");
  app.allow_extras();
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", "clpipe " CLPIPE_VERSION);
  app.footer(general_examples);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");

  std::ranges::sort(registered_commands(), {}, [](const RegisteredCommand& each) { return each.info.order; });
  std::map<const CLI::App*, std::unique_ptr<Command>> commands;
  for (const auto& [info, make] : registered_commands()) {
    CLI::App* parser = app.add_subcommand(info.name, info.summary)->group("Commands");
    parser->footer(fmt::format("Examples:\n{}", info.examples));
    Options options(*parser);
    (commands[parser] = make())->declare(options);
    appearance.declare(options);
  }
  return commands;
}

Usage usage_of(const CLI::App& app) {
  Usage usage{app.get_name(), app.get_description(), app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    Usage::Option described{.help = option->get_description(), .group = option->get_group()};
    for (const std::string& name : option->get_snames()) described.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) described.names.push_back("--" + name);
    described.label = option->get_positional() ? option->get_name() : option->get_type_name();
    described.repeats = option->get_expected_max() > 1;
    (option->get_positional() ? usage.operands : usage.options).push_back(std::move(described));
  }
  for (const CLI::App* command : app.get_subcommands({})) usage.commands.push_back(usage_of(*command));
  return usage;
}

}  // namespace

void Options::flag(const std::string& names, bool& target, const std::string& help) {
  flag(names, [&target] { target = true; }, help);
}

void Options::flag(const std::string& names, const std::function<void()>& handler, const std::string& help) {
  app_.add_flag_callback(names, handler, help)->group(group_);
}

void Options::value(const std::string& names, const std::string& label, std::string& target,
                    const std::string& help) {
  value(names, label, [&target](const std::string& text) { target = text; }, help);
}

void Options::value(const std::string& names, const std::string& label, const Handler& handler,
                    const std::string& help) {
  const auto take_last = [handler](const CLI::results_t& texts) {
    handler(texts.back());
    return true;
  };
  app_.add_option(names, take_last, help)->type_name(label)->group(group_)->take_last();
}

void Options::values(const std::string& names, const std::string& label, std::vector<std::string>& target,
                     const std::string& help) {
  values(names, label, [&target](const std::string& text) { target.push_back(text); }, help);
}

void Options::values(const std::string& names, const std::string& label, const Handler& handler,
                     const std::string& help) {
  const auto take_each = [handler](const CLI::results_t& texts) {
    std::ranges::for_each(texts, handler);
    return true;
  };
  app_.add_option(names, take_each, help)->type_name(label)->group(group_)->take_all();
}

void Options::operand(const std::string& label, std::string& target, const std::string& help) {
  const auto take = [&target](const CLI::results_t& texts) {
    target = texts.back();
    return true;
  };
  app_.add_option(label, take, help)->required();
}

void Options::operands(const std::string& label, std::vector<std::string>& target, const std::string& help) {
  const auto take = [&target](const CLI::results_t& texts) {
    target = texts;
    return true;
  };
  app_.add_option(label, take, help)->expected(1, -1)->allow_extra_args()->required();
}

std::vector<RegisteredCommand>& registered_commands() {
  static std::vector<RegisteredCommand> commands;
  return commands;
}

Usage program_usage() {
  CLI::App app;
  Appearance appearance;
  declare_commands(app, appearance);
  return usage_of(app);
}

ExitStatus run_command_line(int count, const char* const* words) {
  CLI::App app;
  Appearance appearance;
  auto commands = declare_commands(app, appearance);

  std::optional<Terminal> terminal;
  try {
    if (!parse_words(app, count, words)) return ExitStatus::success;
    if (appearance.verbose) start_logging();
    Console console(terminal.emplace(appearance.color), appearance.verbosity());
    const ExitStatus status = commands[app.get_subcommands().front()]->run(console);
    terminal->finish();
    return status;
  } catch (const Error& error) {
    (terminal ? *terminal : terminal.emplace(appearance.color)).diagnostic(error.diagnostic().render());
    return exit_status(error.fault());
  } catch (const clpipe::Error& error) {
    (terminal ? *terminal : terminal.emplace(appearance.color)).diagnostic(std::string(error.what()) + "\n");
    return error.kind() == clpipe::Error::Kind::input ? ExitStatus::wrong_input : ExitStatus::broke;
  }
}

}  // namespace clpipe::core
