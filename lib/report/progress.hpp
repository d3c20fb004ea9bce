#pragma once

#include <string>

#include "clpipe/suite.hpp"

namespace clpipe::core {

/// `[12/200] 1 wrong, pass 400/1000, about 12 s left: advect[steps=1000]`.
std::string progress_line(const Progress& progress);

}  // namespace clpipe::core
