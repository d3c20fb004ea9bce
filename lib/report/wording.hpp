#pragma once

#include <string>

#include "result/result.hpp"

namespace clpipe::core {

// Phrases that several reports share.

/// `p.yaml:15: check 'u' failed: 3 of 64 elements differ`, then the details, indented. Each line is ended.
std::string failed_check_text(const CheckResult& check);
/// `85 µs`, `1.2 ms`, `3.4 s`, `12 min`, `1.5 h`.
std::string duration_text(double seconds);

}  // namespace clpipe::core
