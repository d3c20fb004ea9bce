#include "result/result.hpp"

namespace clpipe::core {

Message Message::from(const Diagnostic& diagnostic) {
  return {.severity = diagnostic.severity,
          .file = diagnostic.where.path(),
          .line = diagnostic.where.line(),
          .column = diagnostic.where.column(),
          .text = diagnostic.message,
          .rendered = diagnostic.render()};
}

std::string value_text(const CaseResult::Value& value) {
  const auto* number = std::get_if<Number>(&value);
  return number != nullptr ? to_string(*number) : std::get<std::string>(value);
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
