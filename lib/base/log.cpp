#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <memory>
#include <optional>

#include "base/text.hpp"

namespace clpipe::core {
namespace {

/// Not spdlog's default logger, which belongs to the program that uses the library.
std::optional<spdlog::logger>& own_logger() {
  static std::optional<spdlog::logger> logger;
  return logger;
}

}  // namespace

void start_logging() {
  own_logger().emplace("clpipe", std::make_shared<spdlog::sinks::stderr_sink_mt>()).set_pattern("[%T.%e] %v");
}

bool is_logging() { return own_logger().has_value(); }

void log_text(std::string_view text) {
  if (auto& logger = own_logger()) logger->info(printable(text));
}

}  // namespace clpipe::core
