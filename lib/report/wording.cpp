#include "report/wording.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace clpipe::core {

std::string failed_check_text(const CheckResult& check) {
  std::string text = fmt::format("{}:{}: check '{}' failed", check.file, check.line, check.name);
  const std::string explanation = join(check.explanation, "\n  ");
  if (explanation.find(check.pass) == std::string::npos) text += fmt::format(" at {}", check.pass);
  return fmt::format("{}{}{}\n", text, explanation.empty() ? "" : ": ", explanation);
}

std::string duration_text(double seconds) {
  const auto in = [](double amount, std::string_view unit) {
    return fmt::format("{:.{}f} {}", amount, amount < 9.95 ? 1 : 0, unit);
  };
  if (seconds < 1e-3) return in(seconds * 1e6, "µs");
  if (seconds < 1) return in(seconds * 1e3, "ms");
  if (seconds < 120) return in(seconds, "s");
  return seconds < 7200 ? in(seconds / 60, "min") : in(seconds / 3600, "h");
}

}  // namespace clpipe::core
