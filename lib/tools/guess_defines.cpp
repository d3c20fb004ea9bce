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

/// The text for a name that the compiler does not know.
std::optional<std::string> text_for(const std::string& name, std::string_view error,
                                    const ProgramSource& source) {
  const SourceOutline outline(source);
  // The source may define it, but only for other devices.
  if (const auto text = outline.macro_text(name))
    return std::string(text->starts_with("__attribute__") ? "" : *text);

  const NameUses uses = uses_in(outline, name);
  const bool has_capital = lower_case(name) != name;
  const bool is_all_capitals = std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  const bool has_suggestion = error.find("did you mean") != error.npos;
  const bool is_tested =
      std::ranges::count(source.gathered().undefined_tests, name, &GatheredSource::UndefinedTest::name) > 0;
  const bool is_near_a_type =
      !nearest(name, {"float", "double", "short", "uchar", "ushort", "ulong"}).empty();
  if (!is_all_capitals && !is_tested && (is_near_a_type || (!has_capital && has_suggestion)))
    return std::nullopt;

  if (uses.as_attribute && is_all_capitals) return "";
  if (error.starts_with("unknown type name") || uses.as_type) return "float";
  if (uses.as_function) {
    // Every guessed type is the same, so a conversion between two of them has nothing to do.
    if (has_capital && lower_case(name).find("convert") != name.npos) return "";
    return std::nullopt;
  }
  if (is_all_capitals) return "16";
  const bool is_undeclared = !has_suggestion && !declares_name(source.gathered(), name);
  if (is_tested || (is_undeclared && (has_capital || uses.count > 1))) return "1";
  return std::nullopt;
}

/// The first condition of the `#if` that holds an `#error` at `where`; empty if there is no such directive.
std::string_view condition_around_error(const SourceUnit& unit, const Location& where) {
  std::vector<std::string_view> open;
  for (const auto& [name, rest] : directives_of(unit.code())) {
    if (name.starts_with("if")) open.push_back(rest);
    if (name == "endif" && !open.empty()) open.pop_back();
    if (name == "error" && !open.empty() && unit.place(name).brief() == where.brief()) return open.back();
  }
  return {};
}

/// An `#error` asks for the first undefined name of its condition: as the number that the condition compares
/// it with, or else as 1.
std::optional<GuessedDefine> define_asked_for(const Location& where, const GatheredSource& source) {
  std::string condition;
  for (const auto& header : source.headers) condition += condition_around_error(header.unit, where);
  for (const auto& piece : source.pieces) condition += condition_around_error(piece.unit, where);
  for (const std::string_view word : words_in(condition)) {
    if (std::ranges::count(source.undefined_tests, word, &GatheredSource::UndefinedTest::name) == 0) continue;
    const std::string_view after = code_after(condition, word);
    const std::string_view other =
        after.starts_with("==") || after.starts_with("!=") ? leading_word(trim(after.substr(2))) : "";
    return GuessedDefine(word, other.empty() ? "1" : other);
  }
  return std::nullopt;
}

}  // namespace

std::optional<GuessedDefine> guess_define(const Diagnostic& error, const ProgramSpec& spec) {
  std::optional<ProgramSource> source;
  if (!Diagnostics().attempt([&] { source = language_of(spec).gather(spec); })) return std::nullopt;
  const std::string_view message = error.message;
  for (const std::string_view start : {"unknown type name", "use of undeclared identifier",
                                       "implicit declaration of function", "call to undeclared function"}) {
    if (!message.starts_with(start)) continue;
    const std::string name(leading_word(message.substr(message.find('\'') + 1)));
    const std::optional<std::string> text = text_for(name, message, *source);
    return text ? std::optional(GuessedDefine(name, *text)) : std::nullopt;
  }
  return define_asked_for(error.where, source->gathered());
}

}  // namespace clpipe::core
