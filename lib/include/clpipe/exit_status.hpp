#pragma once

#include <cstdint>

namespace clpipe {

/// How a run ended, with the numbers that the command exits with.
enum class ExitStatus : std::uint8_t { success = 0, failed = 1, wrong_input = 2, broke = 3, nothing_ran = 4 };

}  // namespace clpipe
