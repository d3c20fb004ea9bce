#pragma once

#include <optional>
#include <string>

#include "tools/probe_kernel.hpp"

namespace clpipe::core {

// When `probe` tries a kernel again with another sizing, so as not to blame it for a wrong guess.

struct ProbedKernel {
  std::string name;
  ProbeSizing first_sizing = ProbeSizing::flat;
  /// It has integer parameters or several dimensions, so other sizes may suit it.
  bool depends_on_sizes = false;
  /// It seems to have several axes, or an offset, so flat payloads are likely to be wrong for it.
  bool has_shape = false;
};

void fields(auto& visit, ProbedKernel& kernel) {
  visit("name", kernel.name);
  visit("first_sizing", kernel.first_sizing);
  visit("depends_on_sizes", kernel.depends_on_sizes);
  visit("has_shape", kernel.has_shape);
}

ProbedKernel describe_for_probe(const SourceOutline& outline, const Signature& signature);

/// The sizing to try after the one that gave `latest`, if any.
std::optional<ProbeSizing> next_sizing(const ProbedKernel& kernel, const ProbeFinding& latest);

/// Which of two tries to report.
ProbeFinding fairer_finding(const ProbeFinding& earlier, const ProbeFinding& later);

}  // namespace clpipe::core
