#include "api/errors.hpp"

#include <string>
#include <utility>
#include <vector>

namespace clpipe::detail {

std::vector<Diagnostic> publish(const std::vector<core::Message>& messages) {
  std::vector<Diagnostic> diagnostics;
  diagnostics.reserve(messages.size());
  for (const core::Message& message : messages)
    diagnostics.push_back({message.severity == core::Severity::warning, message.file, message.line,
                           message.column, message.text});
  return diagnostics;
}

void throw_error(core::Fault fault, const std::vector<core::Message>& messages) {
  std::string text;
  for (const core::Message& message : messages) text += message.rendered;
  if (text.ends_with('\n')) text.pop_back();
  throw Error(fault == core::Fault::input ? Error::Kind::input : Error::Kind::run, text, publish(messages));
}

void refuse_argument(std::string message) {
  throw_error(core::Fault::input, {core::Message::from({.message = std::move(message)})});
}

}  // namespace clpipe::detail
