#pragma once

#include "base/time_limit.hpp"
#include "device/device_info.hpp"
#include "expand/case.hpp"
#include "result/result.hpp"

#include <span>

namespace clpipe::core {

/// One case of a group that an `across` check looks at.
struct GroupMember {
  Case chosen;
  /// Null if it has not been run.
  const CaseResult* result = nullptr;
};

/// Makes the `across` checks of members that have all passed, and gives `result` its checks, messages and
/// status. `device` and `limit` may be null.
void check_across(std::span<const GroupMember> members, const DeviceInfo* device, TimeLimit* limit,
                  CaseResult& result);

/// Finds the mistakes of those checks that show before anything has been recorded.
void preflight_across(std::span<const GroupMember> members, Diagnostics& diagnostics);

}  // namespace clpipe::core
