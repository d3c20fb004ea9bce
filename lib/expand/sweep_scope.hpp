#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/function_ref.hpp"
#include "base/time_limit.hpp"
#include "expand/declarations.hpp"
#include "pipeline/settable.hpp"

namespace clpipe::core {

/// Evaluates expressions while a sweep is being expanded. Values from `-p` are known, and those of the axes
/// are not.
class SweepScope {
 public:
  /// `device` and `limit` may be null. They and `warnings` must outlive this.
  SweepScope(Case base, const std::vector<std::pair<std::string, Settable>>& axes, const DeviceInfo* device,
             Diagnostics& warnings, TimeLimit* limit);

  const Functions& functions() const { return base_.pipeline->functions; }

  /// Returns false if `action` needed the value of an axis. A mistake is thrown, and so is Unresolved.
  bool evaluate(FunctionRef<void(Declarations&)> action) const { return evaluate_in(base_, action); }
  /// The same within one case, in which the axes have values.
  bool evaluate_in(const Case& chosen, FunctionRef<void(Declarations&)> action) const;

 private:
  /// Each axis is set to `unknown_`, an expression with a mistake. An error there shows that it was needed.
  Case base_;
  SourceText unknown_;
  const DeviceInfo* device_;
  Diagnostics& warnings_;
  TimeLimit* limit_;
};

}  // namespace clpipe::core
