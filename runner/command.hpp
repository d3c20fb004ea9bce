#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "clpipe/exit_status.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own name.
class App;
}

namespace clpipe::core {

class Console;

/// Declares a command's options. It is all that a command sees of CLI11, which is slow to compile. Names are
/// spelled `-j,--jobs`; `label` stands for the value in the help. A handler may throw an input error.
class Options {
 public:
  using Handler = std::function<void(const std::string&)>;

  explicit Options(CLI::App& app) : app_(app) {}

  /// The heading in the help of the options declared next.
  void group(std::string heading) { group_ = std::move(heading); }
  void flag(const std::string& names, bool& target, const std::string& help);
  void flag(const std::string& names, const std::function<void()>& handler, const std::string& help);
  void value(const std::string& names, const std::string& label, std::string& target,
             const std::string& help);
  void value(const std::string& names, const std::string& label, const Handler& handler,
             const std::string& help);
  /// An option that may be given many times.
  void values(const std::string& names, const std::string& label, std::vector<std::string>& target,
              const std::string& help);
  void values(const std::string& names, const std::string& label, const Handler& handler,
              const std::string& help);
  /// Required positional arguments: exactly one, or at least one.
  void operand(const std::string& label, std::string& target, const std::string& help);
  void operands(const std::string& label, std::vector<std::string>& target, const std::string& help);

 private:
  CLI::App& app_;
  std::string group_ = "Options";
};

/// Every command also takes `-q`, `-v` and `--color`, which set up the console that it is given.
class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;
  /// An Error that it throws is shown, and gives the exit status.
  virtual ExitStatus run(Console& console) = 0;
};

struct CommandInfo {
  /// Its place in the help.
  int order;
  const char* name;
  const char* summary;
  /// Whole lines for the end of its help.
  const char* examples;
};

struct RegisteredCommand {
  CommandInfo info;
  std::unique_ptr<Command> (*make)();
};

std::vector<RegisteredCommand>& registered_commands();

/// A command's file ends with `const bool name_is_registered = register_command<NameCommand>({...});`.
template <class Kind>
bool register_command(const CommandInfo& info) noexcept {
  registered_commands().push_back(
      {info, []() -> std::unique_ptr<Command> { return std::make_unique<Kind>(); }});
  return true;
}

/// Parses the command line and runs the command that it names.
ExitStatus run_command_line(int count, const char* const* words);

}  // namespace clpipe::core
