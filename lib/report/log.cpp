#include "report/log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "report/terminal.hpp"

namespace clpipe::core {

void start_logging(bool verbose) {
  auto logger = std::make_shared<spdlog::logger>("clpipe", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern("[%T.%e] %v");
  logger->set_level(verbose ? spdlog::level::debug : spdlog::level::warn);
  spdlog::set_default_logger(std::move(logger));
}

bool logging_is_verbose() { return spdlog::should_log(spdlog::level::debug); }

void log_detail(std::string_view line) {
  if (logging_is_verbose()) spdlog::debug(printable_line(line));
}

}  // namespace clpipe::core
