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

constexpr const char* manual_description = R"(.SH DESCRIPTION
A pipeline file declares memory, OpenCL kernels, the steps that run them, checks on their results, and
sweeps over values. Each combination of swept values is a case.
clpipe works out every transfer and wait, runs the cases, and reports on each.
)";

constexpr const char* manual_files = R"(.SH ENVIRONMENT
.TP
.B CLPIPE_DEVICE
The default for \fB\-\-device\fR.
.TP
.B CLPIPE_BACKEND
The default for \fB\-\-backend\fR.
.TP
.B CUDA_HOME
The CUDA toolkit whose NVRTC compiles CUDA C++.
.TP
.B CLPIPE_CACHE_DIR
Where compiled programs are kept.
.TP
.B CLPIPE_PYTHON
The interpreter for references written in Python. The default is python3.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
These are under the prefix of the installation, such as /usr.
.TP
.I share/doc/clpipe/docs/
The manual in full. format.md describes the pipeline file.
.TP
.I share/clpipe/examples/
Pipelines and their kernels.
.TP
.I share/clpipe/clpipe.schema.json
The JSON Schema of the pipeline file, for editors.
)";

/// Within a line; the leading escape keeps a first full stop from being read as a request.
std::string roff(std::string_view text) {
  return "\\&" +
         replace_all(replace_all(replace_all(std::string(text), "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string manual_options(const std::vector<Usage::Option>& options) {
  std::string page;
  for (const Usage::Option& option : options) {
    page += fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(join(option.names, ", ")),
                        option.names.empty() ? "" : " ", roff(option.label), roff(option.help));
  }
  return page;
}

std::string manual_footer(const Usage& usage) {
  std::string page;
  for (const std::string_view line : split(usage.footer, '\n')) {
    if (line.empty()) continue;
    page += line.starts_with(' ') ? ".EX\n" + roff(line) + "\n.EE\n" : ".PP\n" + roff(line) + "\n";
  }
  return page;
}

std::string manual_synopsis(const Usage& command) {
  std::string line = fmt::format("\\fBclpipe {}\\fR [\\fIOPTION\\fR...]", command.name);
  for (const Usage::Option& operand : command.operands) {
    line += fmt::format(" \\fI{}\\fR{}", roff(operand.label), operand.repeats ? "..." : "");
  }
  return line + "\n.br\n";
}

std::string manual_command(const Usage& command) {
  std::string page = fmt::format(".SH clpipe {}\n{}.\n{}", command.name, roff(command.summary),
                                 manual_options(command.operands));
  std::string_view group = "Options";
  for (const Usage::Option& option : command.options) {
    if (option.group != group) page += fmt::format(".SS {}\n", roff(option.group));
    group = option.group;
    page += manual_options({option});
  }
  return page + manual_footer(command);
}

class ManualCommand : public Command {
 public:
  void declare(Options& /*options*/) override {}

  ExitStatus run(Console& console) override {
    const Usage program = program_usage();
    std::string page = fmt::format(
        ".TH CLPIPE 1 \"\" \"clpipe {}\" \"User Commands\"\n.SH NAME\nclpipe \\- {}\n.SH SYNOPSIS\n",
        CLPIPE_VERSION, program.summary);
    for (const Usage& command : program.commands) page += manual_synopsis(command);
    page += manual_description + manual_options(program.options) + manual_footer(program);
    for (const Usage& command : program.commands) page += manual_command(command);
    console.terminal().verbatim(page + manual_files);
    return ExitStatus::success;
  }
};

const bool manual_is_registered =
    register_command<ManualCommand>({96, "manual", "Print the man page", "  clpipe manual | man -l -"});

}  // namespace
}  // namespace clpipe::core
