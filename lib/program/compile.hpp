#pragma once

#include <string_view>

#include "device/device.hpp"
#include "source/gathered.hpp"

namespace clpipe::core {

/// Hands the source, with `appendix` after it, to the device's compiler.
BuildOutcome compile_source(Device& device, const GatheredSource& source, std::string_view appendix,
                            std::string_view more_options = {});

}  // namespace clpipe::core
