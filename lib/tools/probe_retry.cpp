#include "tools/probe_retry.hpp"

#include <fmt/core.h>

namespace clpipe::core {

ProbedKernel describe_for_probe(const SourceOutline& outline, const Signature& signature) {
  const KernelGuess guess(outline, signature);
  // A flat offset is a buffer's whole length, so a kernel that adds it to a pointer to bytes cannot run.
  const bool is_flat = has_flat_payloads(signature) && !guess.addresses_bytes();
  const bool depends_on_sizes = !is_flat || guess.has_integers() || guess.local().size() > 1;
  return {signature.name, is_flat ? ProbeSizing::flat : ProbeSizing::shaped, depends_on_sizes,
          depends_on_sizes && !guess.is_flat()};
}

std::optional<ProbeSizing> next_sizing(const ProbedKernel& kernel, const ProbeFinding& latest) {
  // On a CPU device, an overrun can also hang the worker.
  const bool has_crashed = latest.verdict == ProbeVerdict::crash || latest.verdict == ProbeVerdict::timeout;
  if (!kernel.depends_on_sizes || latest.verdict == ProbeVerdict::ok) return std::nullopt;
  if (latest.sizing == ProbeSizing::flat && (has_crashed || kernel.has_shape)) return ProbeSizing::shaped;
  if (latest.sizing == ProbeSizing::shaped && has_crashed) return ProbeSizing::smallest;
  return std::nullopt;
}

ProbeFinding fairer_finding(const ProbeFinding& earlier, const ProbeFinding& later) {
  // A kernel that reads outside its buffers may seem nondeterministic, so that verdict yields too.
  const bool has_finished = later.seconds.has_value();
  const bool was_in_doubt = !earlier.seconds || earlier.verdict == ProbeVerdict::nondeterministic;
  if (later.verdict != ProbeVerdict::ok && !(has_finished && was_in_doubt)) return earlier;
  ProbeFinding finding = later;
  const std::string note = fmt::format("with {} sizes, after {} with {} ones", word_for(later.sizing),
                                       word_for(earlier.verdict), word_for(earlier.sizing));
  finding.reason = finding.reason.empty() ? note : fmt::format("{} ({})", finding.reason, note);
  return finding;
}

}  // namespace clpipe::core
