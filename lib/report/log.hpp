#pragma once

#include <string_view>

namespace clpipe::core {

/// Sends spdlog's default logger to standard error. Below warnings it is silent unless `verbose`.
void start_logging(bool verbose);
bool logging_is_verbose();
/// A line that only `-v` shows.
void log_detail(std::string_view line);

}  // namespace clpipe::core
