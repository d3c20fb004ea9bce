#include "device/signature.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace clpipe::core {

std::string Parameter::to_string() const {
  const auto pointer = [&](std::string_view space, bool is_const) {
    return fmt::format("{} {}{}* {}{}", space, is_const ? "const " : "", type_name,
                       is_restrict ? "restrict " : "", name);
  };
  switch (form) {
    case Form::global_pointer: return pointer("__global", access == Access::read);
    case Form::constant_pointer: return pointer("__constant", false);
    case Form::local_pointer: return pointer("__local", access == Access::read);
    case Form::image:
      return fmt::format("{}{} {}", access == Access::read ? "read_only " : "", type_name, name);
    case Form::value:
    case Form::sampler: break;
  }
  return fmt::format("{} {}", type_name, name);
}

std::string Signature::function_name() const {
  const std::string qualified = name.substr(0, name.find('<'));
  return qualified.substr(qualified.rfind(':') + 1);
}

std::string Signature::to_string() const {
  std::vector<std::string> parts;
  parts.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    if (parameter.is_extra) continue;
    const std::string text = parameter.to_string();
    parts.push_back(language == SourceLanguage::cuda ? replace_all(text, "__global ", "") : text);
  }
  return fmt::format("{}({})", name, join(parts, ", "));
}

}  // namespace clpipe::core
