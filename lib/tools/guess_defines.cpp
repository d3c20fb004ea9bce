#include "tools/guess_defines.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "program/language.hpp"
#include "source/c_text.hpp"
#include "source/conditionals.hpp"
#include "tools/source_outline.hpp"

namespace clpipe::core {
namespace {

/// How a source uses a name that it does not define.
struct NameUses {
  size_t count = 0;
  /// It stands before a kernel, as an attribute does.
  bool as_attribute = false;
  bool as_type = false;
  bool as_function = false;
};

NameUses uses_in(const SourceOutline& outline, std::string_view name) {
  NameUses uses;
  for (const std::string_view code : outline.units()) {
    for (const std::string_view use : uses_of(code, name)) {
      const std::string_view before = code_before(code, use);
      const std::string_view after = code_after(code, use);
      ++uses.count;
      if (has_word("define undef ifdef ifndef defined", trailing_word(before))) continue;
      const std::string_view next = trim(after.substr(std::min<size_t>(after.size(), 1)));
      // A directive ends with its line, so a word on the next line declares nothing.
      const bool is_on_same_line =
          std::string_view(use.data(), after.empty() ? use.data() : after.data()).find('\n') == code.npos;
      const bool is_in_brackets = before.ends_with('(') && after.starts_with(')');
      const std::string_view caller =
          is_in_brackets ? trailing_word(trim(before.substr(0, before.size() - 1))) : "";
      const bool is_cast = is_in_brackets && (caller.empty() || caller == "return") && !next.empty() &&
                           (next[0] == '(' || is_word_character(next[0]));
      uses.as_attribute |= has_word("kernel __kernel", leading_word(after)) &&
                           before.substr(before.rfind('\n') + 1).find('#') == code.npos;
      uses.as_type |= is_cast || caller == "sizeof" || (is_on_same_line && !leading_word(after).empty()) ||
                      (after.starts_with('*') && next.starts_with(')')) ||
                      has_word("const global __global local __local __constant", trailing_word(before));
      uses.as_function |= after.starts_with('(');
    }
  }
  return uses;
}

}  // namespace

std::optional<std::pair<std::string, std::string>> guess_define(std::string_view error,
                                                                const ProgramSpec& spec) {
  const bool is_type_error = error.starts_with("unknown type name");
  if (!is_type_error && !error.starts_with("use of undeclared identifier") &&
      !error.starts_with("implicit declaration of function") &&
      !error.starts_with("call to undeclared function"))
    return std::nullopt;
  const std::string name(leading_word(error.substr(error.find('\'') + 1)));
  const bool has_capital = lower_case(name) != name;
  const bool is_all_capitals = std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  const ProgramSource source = language_of(spec).gather(spec);
  const SourceOutline outline(source);
  const NameUses uses = uses_in(outline, name);

  // The source may define it, but only for other devices.
  if (const auto text = outline.macro_text(name))
    return std::pair(name, std::string(text->starts_with("__attribute__") ? "" : *text));
  const bool has_suggestion = error.find("did you mean") != error.npos;
  const bool is_slip =
      !is_all_capitals && ((!has_capital && has_suggestion) ||
                           !nearest(name, {"float", "double", "short", "uchar", "ushort", "ulong"}).empty());
  if (is_slip) return std::nullopt;
  if (uses.as_attribute && is_all_capitals) return std::pair(name, "");
  if (is_type_error || uses.as_type) return std::pair(name, "float");
  // Every guessed type is the same, so a conversion between two of them has nothing to do.
  if (uses.as_function)
    return has_capital && lower_case(name).find("convert") != name.npos
               ? std::optional(std::pair(name, std::string()))
               : std::nullopt;
  if (is_all_capitals) return std::pair(name, "16");
  const auto& tested = source.gathered().undefined_tests;
  const bool is_tested = std::ranges::count(tested, name, &GatheredSource::UndefinedTest::name) > 0;
  const bool is_undeclared = !has_suggestion && !declares_name(source.gathered(), name);
  if (is_tested || (is_undeclared && (has_capital || uses.count > 1))) return std::pair(name, "1");
  return std::nullopt;
}

}  // namespace clpipe::core
