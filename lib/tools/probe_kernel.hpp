#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/probe_payload.hpp"

namespace clpipe::core {

enum class ProbeVerdict : uint8_t {
  ok,
  no_output,
  input_insensitive,
  nondeterministic,
  bad_arguments,
  build_error,
  crash,
  timeout,
  /// The command was interrupted first.
  not_run,
};

std::string_view word_for(ProbeVerdict verdict);

struct ProbeFinding {
  ProbeVerdict verdict = ProbeVerdict::not_run;
  /// One line that gives the reason for any verdict but `ok`, and says if an earlier try went worse.
  std::string reason;
  /// The fastest launch, on the device's clock; empty unless every launch finished.
  std::optional<double> seconds;
  /// What one launch would move: buffers that it only reads count once, and the others twice.
  uint64_t bytes = 0;
  ProbeSizing sizing = ProbeSizing::flat;
};

void fields(auto& visit, ProbeFinding& finding) {
  visit("verdict", finding.verdict);
  visit("reason", finding.reason);
  visit("seconds", finding.seconds);
  visit("bytes", finding.bytes);
  visit("sizing", finding.sizing);
}

/// Runs the kernel on fresh copies of two payloads, twice each, in this process. After a
/// verdict of `crash` the device must not be used again.
ProbeFinding probe_kernel(Device& device, Queue& timed_queue, BuiltProgram& program,
                          const Signature& signature, ProbeSizing sizing, size_t size);

}  // namespace clpipe::core
