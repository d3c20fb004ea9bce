#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace clpipe::core {

/// From now on `log_detail` writes to standard error. Only the command's `-v` asks for that.
void start_logging();
bool is_logging();

void log_text(std::string_view text);

template <class... Arguments>
void log_detail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (is_logging()) log_text(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace clpipe::core
