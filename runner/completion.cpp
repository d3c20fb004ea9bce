#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "command.hpp"
#include "report/console.hpp"
#include "usage.hpp"

namespace clpipe::core {
namespace {

// What may follow an option is told by the label of its value in the help.

std::string choices_for(std::string_view label) {
  if (label == "WHEN") return "auto always never";
  if (label == "SPEC") return "gpu cpu all";
  if (label == "NAME") return "opencl cuda";
  return label == "SHELL" ? "bash zsh" : "";
}

bool takes_path(const Usage::Option& option) {
  if (option.names.empty()) return choices_for(option.label).empty();
  return option.label == "FILE" || option.label == "DIR";
}

constexpr const char* bash_frame = R"sh(# bash completion for clpipe
_clpipe() {{
  local word=$2 before=$3 command=${{COMP_WORDS[1]}} options= choices= paths=
  ((COMP_CWORD > 1)) || command=
  # bash takes --name=value apart.
  [[ $before == = ]] && before=${{COMP_WORDS[COMP_CWORD - 2]}}
  case $command in
{}  esac
  [[ $word == -* ]] && choices=$options
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
  [[ $paths ]] || compopt +o default 2>/dev/null
  return 0
}}
complete -o default -F _clpipe clpipe
)sh";

std::string bash_reply(const Usage::Option& option) {
  return takes_path(option) ? "paths=1" : fmt::format("choices='{}'", choices_for(option.label));
}

std::string bash_command(const Usage& command) {
  std::vector<std::string> names;
  std::string arms;
  for (const Usage::Option& option : command.options) {
    names.push_back(option.names.back());
    if (option.label.empty()) continue;
    arms += fmt::format("        {}) {} ;;\n", join(option.names, " | "), bash_reply(option));
  }
  if (!command.operands.empty())
    arms += fmt::format("        *) {} ;;\n", bash_reply(command.operands.back()));
  return fmt::format("    {})\n      options='{}'\n      case $before in\n{}      esac ;;\n", command.name,
                     join(names, " "), arms);
}

std::string bash_completion(const Usage& program) {
  std::vector<std::string> commands;
  std::vector<std::string> options;
  std::string arms;
  for (const Usage& command : program.commands) {
    commands.push_back(command.name);
    arms += bash_command(command);
  }
  options.reserve(program.options.size());
  for (const Usage::Option& option : program.options) options.push_back(option.names.back());
  arms += fmt::format("    '') options='{}' choices='{}' ;;\n", join(options, " "), join(commands, " "));
  return fmt::format(bash_frame, arms);
}

constexpr const char* zsh_frame = R"sh(#compdef clpipe
local context state state_descr line
local -A opt_args
local -a commands=({}
)
_arguments{} '1: :{{_describe command commands}}' '*:: :->rest' && return
[[ $state == rest ]] || return
case $words[1] in
{}esac
)sh";

std::string zsh_escaped(std::string text) {
  for (const std::string special : {"\\", "[", "]", ":"}) text = replace_all(text, special, "\\" + special);
  return replace_all(text, "'", "'\\''");
}

std::string zsh_value(const Usage::Option& option) {
  if (option.label.empty()) return "";
  const std::string choices = choices_for(option.label);
  const std::string action = choices.empty() ? " " : "(" + choices + ")";
  return fmt::format(":{}:{}", zsh_escaped(option.label), takes_path(option) ? "_files" : action);
}

std::string zsh_arguments(const Usage& command) {
  std::string words;
  for (const Usage::Option& option : command.options) {
    for (const std::string& name : option.names) {
      const char* joined = name.starts_with("--") ? "=" : "+";
      words += fmt::format(" \\\n    '{}{}{}[{}]{}'", option.label.empty() ? "" : "*", name,
                           option.label.empty() ? "" : joined, zsh_escaped(option.help), zsh_value(option));
    }
  }
  for (const Usage::Option& operand : command.operands) {
    words += fmt::format(" \\\n    '{}{}'", operand.repeats ? "*" : "", zsh_value(operand));
  }
  return words;
}

std::string zsh_completion(const Usage& program) {
  std::string commands;
  std::string arms;
  for (const Usage& command : program.commands) {
    commands += fmt::format("\n  '{}:{}'", command.name, zsh_escaped(command.summary));
    arms += fmt::format("  {}) _arguments -S{} ;;\n", command.name, zsh_arguments(command));
  }
  return fmt::format(zsh_frame, commands, zsh_arguments(program), arms);
}

class CompletionCommand : public Command {
 public:
  void declare(Options& options) override { options.operand("SHELL", shell_, "bash or zsh"); }

  ExitStatus run(Console& console) override {
    if (shell_ != "bash" && shell_ != "zsh") {
      fail_input({}, fmt::format("there is completion for bash and zsh, not for '{}'", shell_));
    }
    console.terminal().verbatim((shell_ == "bash" ? bash_completion : zsh_completion)(program_usage()));
    return ExitStatus::success;
  }

 private:
  std::string shell_;
};

const bool completion_is_registered = register_command<CompletionCommand>(
    {95, "completion", "Print a shell's completion script", R"(  source <(clpipe completion bash)
  clpipe completion zsh > ~/.zfunc/_clpipe)"});

}  // namespace
}  // namespace clpipe::core
