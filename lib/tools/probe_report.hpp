#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "report/terminal.hpp"
#include "tools/probe_retry.hpp"

namespace clpipe::core {

struct ProbeRow {
  std::string file;
  /// It has no name for a file that does not build.
  ProbedKernel kernel;
  ProbeFinding finding;

  /// `k.cl: scale`.
  std::string label() const { return kernel.name.empty() ? file : file + ": " + kernel.name; }
};

struct ProbeReport {
  std::string device;
  size_t size = 0;
  std::vector<ProbeRow> rows;
};

/// One line, whose label is padded to `label_width` characters.
void show_probe_row(const ProbeRow& row, size_t label_width, Terminal& terminal);
/// `2 ok, 1 no output`.
std::string probe_summary(const ProbeReport& report);
std::string probe_json(const ProbeReport& report);
std::string probe_csv(const ProbeReport& report);

}  // namespace clpipe::core
