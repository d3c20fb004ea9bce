#pragma once

#include <string>
#include <vector>

namespace clpipe::core {

/// What the parser knows of a command, for the manual and the completions.
struct Usage {
  struct Option {
    /// With their dashes. An operand has none.
    std::vector<std::string> names;
    /// What stands for its value; empty for a flag.
    std::string label;
    std::string help;
    std::string group;
    bool repeats = false;
  };

  std::string name;
  std::string summary;
  /// The end of its help: headings that end in a colon, each with indented lines.
  std::string footer;
  std::vector<Option> operands;
  std::vector<Option> options;
  std::vector<Usage> commands;
};

Usage program_usage();

}  // namespace clpipe::core
