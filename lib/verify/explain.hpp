#pragma once

#include <string>

#include "result/result.hpp"
#include "verify/compare.hpp"

namespace clpipe::core {

/// Fills in the mismatches, explanation and preview of a failed check.
void summarise(const Comparison& comparison, const Differences& differences, CheckResult& result);

/// `c[3, 7].x`.
std::string element_name(const std::string& buffer, const Shape& shape, size_t index, const Slot& slot);

}  // namespace clpipe::core
