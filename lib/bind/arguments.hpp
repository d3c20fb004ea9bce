#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bind/bound_case.hpp"
#include "bind/kernel_table.hpp"

namespace clpipe::core {

/// The arguments of one `run` step.
struct ArgumentRequest {
  const KernelEntry& kernel;
  const LaunchSpec& given;
  const Location& step;
  Scope& scope;
};

struct BoundArguments {
  std::vector<Argument> arguments;
  /// The parameters that took the memory or value of their own name.
  std::vector<std::string> by_name;
  /// The kernel's signature with a parameter for `shared_bytes` and for each of `symbols`, if there are any.
  std::shared_ptr<const Signature> extended;
};

/// Gives each parameter its argument, checked against the signature. Each mistake is reported, and then
/// Unresolved is thrown.
BoundArguments bind_arguments(const ArgumentRequest& request);

/// With no signature: reports the mistakes that the arguments hold in themselves.
void check_arguments_alone(const ArgumentRequest& request);

}  // namespace clpipe::core
