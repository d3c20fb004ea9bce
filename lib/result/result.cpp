#include "result/result.hpp"

#include <algorithm>

namespace clpipe::core {

Message Message::from(const Diagnostic& diagnostic) {
  return {.severity = diagnostic.severity,
          .file = diagnostic.where.path(),
          .line = diagnostic.where.line(),
          .column = diagnostic.where.column(),
          .text = diagnostic.message,
          .rendered = diagnostic.render(),
          .cause = diagnostic.cause};
}

std::string value_text(const CaseResult::Value& value) {
  const auto* number = std::get_if<Number>(&value);
  return number != nullptr ? to_string(*number) : std::get<std::string>(value);
}

void skip_if_caused_by(Cause cause, CaseResult& result) {
  const auto is_error = [](const Message& message) { return message.severity == Severity::error; };
  const auto is_other_error = [&](const Message& message) {
    return is_error(message) && message.cause != cause;
  };
  if (result.status != Status::error || std::ranges::none_of(result.messages, is_error) ||
      std::ranges::any_of(result.messages, is_other_error) ||
      std::ranges::count(result.checks, Status::failed, &CheckResult::status) > 0)
    return;
  result.status = Status::skipped;
  std::erase_if(result.messages, is_error);
}

std::string device_label(const CaseResult& result) {
  return result.backend == Backend::cuda && !result.device.empty() ? result.device + " (CUDA)"
                                                                   : result.device;
}

void add_error(CaseResult& result, Fault fault, Message message) {
  if (result.status != Status::error) {
    result.status = Status::error;
    result.fault = fault;
    result.unchecked = false;
    result.message = message.text;
  }
  result.messages.push_back(std::move(message));
}

}  // namespace clpipe::core
