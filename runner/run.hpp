#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clpipe/suite.hpp"
#include "command.hpp"

namespace clpipe::core {

/// A command that runs a Suite: `run` itself, and those that take its options.
class SuiteCommand : public Command {
 public:
  void declare(Options& options) override;
  ExitStatus run(Console& console) override;

 protected:
  /// Declares an option that is one of the Suite's flags.
  void declare_flag(Options& options, const std::string& name, Suite::Flag flag, const std::string& help);
  /// The options that choose from a list of the cases, which a search does not make.
  virtual void declare_listing(Options& options);
  /// For a command's own options under the heading of those that run the cases.
  virtual void declare_running(Options& /*options*/) {}
  /// Called once the suite has all the options, before it runs.
  virtual void prepare(Suite& /*suite*/, Console& /*console*/) {}

 private:
  Suite suite_;
  std::vector<std::string> paths_;
  std::string device_;
  size_t sample_ = 0;
  std::optional<uint64_t> seed_;
  size_t jobs_ = 1;
  double timeout_ = 0;
  bool lists_ = false;
  bool exit_zero_ = false;
  bool has_reports_ = false;
};

}  // namespace clpipe::core
